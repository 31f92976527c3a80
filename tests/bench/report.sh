#!/usr/bin/env bash
# Opening and reporting, beside perf on one compilation; then very large sessions and each step of a view.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_CONFIG_HOME=$work PERF_BUILDID_DIR=$work/build-ids DEBUGINFOD_URLS=
hotmiss=$BUILD/hotmiss

# fastest COMMAND...: the least of three times, in milliseconds.
fastest() {
    for _ in 1 2 3; do
        start=${EPOCHREALTIME/[.,]/}
        "$@" >/dev/null 2>&1 || exit
        echo $((${EPOCHREALTIME/[.,]/} - start))
    done | sort -n | awk 'NR == 1 { print $1 / 1000 } END { exit NR != 3 }'
}

# beside LABEL OURS THEIRS
beside() { awk "BEGIN { printf \"  %-28s hotmiss %7.1f ms   perf %7.1f ms   ratio %.3f\n\", \"$1\", $2, $3, $2 / $3 }"; }

echo '#include <regex>
bool is_word(const std::string &text) { return std::regex_match(text, std::regex("[a-z]+")); }' >regex.cc
compile=(g++ -O2 -c regex.cc)
"$hotmiss" record --engine timer -F 999 -o run.hms -- "${compile[@]}" 2>/dev/null
perf record -q -e cpu-clock -F 999 --call-graph dwarf -o run.data -- "${compile[@]}"
echo "${compile[*]}, $("$hotmiss" report run.hms --summary --format csv | awk -F, '$1 == "time" { print $5 }') samples (target: ratio 0.1)"
perf_ms=$(fastest perf report -i run.data --stdio --no-inline)
beside "report" "$(fastest "$hotmiss" report run.hms)" "$perf_ms"
beside "report --stacks, as CSV" "$(fastest "$hotmiss" report run.hms --stacks --format csv)" "$perf_ms"
beside "report, perf without stacks" "$(fastest "$hotmiss" report run.hms)" \
    "$(fastest perf report -i run.data --stdio --no-inline --no-children -g none)"
cp run.data again.data
beside "diff" "$(fastest "$hotmiss" diff run.hms run.hms)" "$(fastest perf diff run.data again.data)"

# large SAMPLES STACKS
large() {
    "$BUILD/tests/bench/query" write large.hms "$1" "$2"
    echo "$1 samples on $2 stacks, $(du -m large.hms | cut -f1) MiB"
    for words in 'report large.hms --top 30' 'report large.hms --format csv' \
        'report large.hms --by thread,function --top 30' 'diff large.hms large.hms --top 30'; do
        # shellcheck disable=SC2086
        command time -f '%e %M' "$hotmiss" $words 2>&1 >/dev/null | tail -n 1 |
            awk -v words="${words// large.hms/}" '{ printf "  %-38s %5.2f s %5d MiB\n", words, $1, $2 / 1024 }'
    done
}
large 1000000 100000
large 10000000 100000
large 10000000 1000000

"$BUILD/tests/bench/query" time
