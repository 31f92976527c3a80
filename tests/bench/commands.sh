# Every command on a small input, a large one and ten times that, with peak memory and beside its peers.
# PARTS picks some of: recording compiler chains programs text synthetic merging fixed link.
# It prints a Markdown table.
set -eu
PATH=$BUILD:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work TERM=xterm-256color LC_ALL=C.UTF-8
exec </dev/null
sizes=(small large tenfold)

calculate() { awk "BEGIN { printf \"$2\", $1 }"; }

# measure COMMAND: sets ms and mib. The time is the least of three runs, or of fewer once a second has gone.
measure() {
    local run start spent=0 took
    ms=
    for ((run = 0; run < ${runs:-3} && spent < 1000; run++)); do
        start=${EPOCHREALTIME/./}
        eval "command time -f %M -o peak $1" >/dev/null 2>messages || { cat messages >&2 && exit 1; }
        took=$(((${EPOCHREALTIME/./} - start) / 1000))
        ((spent += took, ms = ms && ms < took ? ms : took))
    done
    mib=$(($(<peak) / 1024))
}

# row LABEL COMMAND [PEER'S LABEL, PEER]...: in a command, @ stands for the size.
declare -A peer_cells
row() {
    local line="| $1 |" size ours=() i
    for size in "${sizes[@]}"; do
        measure "${2//@/$size}"
        ours+=("$ms")
        line+=" $ms ms, $mib MiB |"
    done
    echo "$line"
    for ((; $# > 2; )); do
        shift 2
        line="| beside $1 |"
        for i in "${!sizes[@]}"; do
            local peer=${2//@/${sizes[i]}}
            [ -n "${peer_cells[$peer]:-}" ] || { measure "$peer" && peer_cells[$peer]="$ms $mib"; }
            read -r ms mib <<<"${peer_cells[$peer]}"
            line+=" $ms ms, $mib MiB: $(calculate "$ms / ${ours[i]}" %.1f)x |"
        done
        echo "$line"
    done
}

heading() { printf '| **%s** | %s | %s | %s |\n' "$@"; }
kilobytes() { echo "$(($(stat -c %s "$1") / 1000)) KB"; }

exports() {
    for format in folded callgrind pprof html; do
        row "\`export --format $format\`" "hotmiss export @.hms --format $format"
    done
}

# The first paint, and the slowest first opening of the other views.
views() {
    local opening='| the screen: first rows |' slowest='| the screen: slowest view |' size
    for size in "${sizes[@]}"; do
        "$BUILD/tests/bench/screen" see:open:Module 'keys:views:\r,2,3,4,5,6,7' quit:quit:q -- hotmiss "$size.hms" >screen
        opening+=" $(awk '$1 == "open" { print $2 }' screen) ms |"
        slowest+=" $(awk '$1 == "views" { printf "%.0f", $5 }' screen) ms |"
    done
    printf '%s\n' "$opening" "$slowest"
}

recording() {
    head -c 6K /usr/bin/python3 >small
    head -c 60K /usr/bin/python3 >large
    head -c 600K /usr/bin/python3 >tenfold
    local target='xz -6 -c @' valgrind='valgrind -q --cache-sim=yes'
    heading 'Recording `xz -6`' '6 KiB' '60 KiB' '600 KiB'
    row 'the command alone' "$target"
    row '`record`' "hotmiss record -- $target" Cachegrind "$valgrind --tool=cachegrind --cachegrind-out-file=out $target"
    row '`record --engine timer`' "hotmiss record --engine timer -- $target" \
        '`perf record`' "perf record -q -F 999 --call-graph dwarf -- $target"
    row '`stat --engine timer`' "hotmiss stat --engine timer -- $target" '`perf stat`' "perf stat -- $target"
}

compile=(g++ -O2 -c regex.cc)
cat >regex.cc <<'END'
#include <iostream>
#include <regex>
int main(int, char **argv) { std::cout << std::regex_replace(argv[1], std::regex(argv[2]), argv[3]); }
END
declare -A hertz=([small]=99 [large]=999 [tenfold]=9999)
perf_report='perf report --stdio --no-inline -i @.data'

# samply is not in Debian. It leaves names to the browser unless it is told otherwise.
import_row() {
    local samply=()
    ! command -v samply >/dev/null || samply=('`samply import`, with names'
        'samply import -s --unstable-presymbolicate -o out.json @.data' 'the same without' 'samply import -s -o out.json @.data')
    row '`report` of perf.data' 'hotmiss report @.data' '`perf report`' "$perf_report" "${samply[@]}"
}

compiler() {
    for size in "${sizes[@]}"; do
        hotmiss record -F "${hertz[$size]}" -o "$size.hms" -- "${compile[@]}" 2>/dev/null
        perf record -q -F "${hertz[$size]}" --call-graph dwarf -o "$size.data" -- "${compile[@]}"
    done
    perf record -q -F 999 -z --call-graph dwarf -o packed.data -- "${compile[@]}"
    heading 'The g++ run' '99 Hz' '999 Hz' '9,999 Hz'
    echo "| size of the session | $(kilobytes small.hms) | $(kilobytes large.hms) | $(kilobytes tenfold.hms) |"
    echo "| beside \`perf record -z\` | | $(kilobytes packed.data):" \
        "$(calculate "$(stat -c %s packed.data) / $(stat -c %s large.hms)" %.1f)x | |"
    peer_cells=()
    row '`report`' 'hotmiss report @.hms' '`perf report`' "$perf_report"
    row '`diff`' 'hotmiss diff @.hms @.hms' '`perf diff`' 'perf diff @.data @.data'
    views
    exports
    import_row
}

chains() {
    local rounds=2
    for size in "${sizes[@]}"; do
        perf record -q -F 20000 -g -o "$size.data" -- "$BUILD/tests/programs/sample" large $rounds >/dev/null
        rounds=$((rounds * 10))
    done
    heading 'The sample program, `perf record -g`' "$(kilobytes small.data)" "$(kilobytes large.data)" \
        "$(kilobytes tenfold.data)"
    peer_cells=()
    import_row
}

# An interpreter, a database, and a build of some 600 brief processes, at two rates.
programs() {
    local sizes=(python sqlite make) rate size
    echo '/usr/bin/python3 -c "import ast, pathlib, re; [ast.dump(ast.parse(p.read_bytes()))
        for p in pathlib.Path(re.__file__).parents[1].glob(\"[a-p]*.py\")]"' >python.sh
    echo 'sqlite3 :memory: "create table t as select value a, hex(randomblob(9)) b from generate_series(1, 600000);
        create index i on t(b); select count(*) from t x join t y on x.b = y.b"' >sqlite.sh
    echo 'make -s -j2' >make.sh
    printf '%s\n' 'all: $(shell seq 150) ;' 'Makefile: ;' \
        '%: ; echo "int f(int a) { return a * $@; }" | gcc -O2 -xc -c -o /dev/null -' >Makefile
    for rate in 999 9999; do
        for size in "${sizes[@]}"; do
            perf record -q -F $rate --call-graph dwarf -o "$size.data" -- sh "$size.sh" >/dev/null
        done
        heading "Other programs, $rate Hz" "python3, $(kilobytes python.data)" "sqlite3, $(kilobytes sqlite.data)" \
            "make, $(kilobytes make.data)"
        peer_cells=()
        import_row
    done
}

text() {
    dump() {
        valgrind -q --tool=callgrind --cache-sim=yes --dump-instr=yes --callgrind-out-file="$1.out" "${@:2}" >/dev/null 2>&1
    }
    dump small ls
    dump large /usr/bin/python3 -c 'import argparse, json, decimal'
    dump tenfold "$(gcc -print-prog-name=cc1)" -quiet -O2 -o /dev/null - <<<'int f(int *a, int n) { while (n--) *a += a[n]; }'
    heading 'Callgrind files' "$(kilobytes small.out)" "$(kilobytes large.out)" "$(kilobytes tenfold.out)"
    row '`report`' 'hotmiss report @.out' '`callgrind_annotate`' 'callgrind_annotate --auto=no @.out'

    local rows=1000
    for size in "${sizes[@]}"; do
        "$BUILD/tests/bench/query" write random.hms $((rows * 10)) $rows
        hotmiss export random.hms --format folded --event time -o "$size.folded"
        awk -v rows=$rows 'BEGIN {
            for (row = 0; row <= rows; row++) {
                printf "%s", row ? "f" row : "Function"
                for (event = 0; event < 20; event++) printf ",%s", row ? int(1e9 * rand()) : "Hardware Event Count:E" event
                print ""
            } }' >"$size.csv"
        rows=$((rows * 10))
    done
    heading 'Other text' '1,000 rows' '10,000' '100,000'
    row '`report` of folded stacks' 'hotmiss report @.folded' \
        '`flamegraph.pl`' 'perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl @.folded'
    row "\`report\` of VTune's CSV, 20 events" 'hotmiss report @.csv'
}

# A VM may give idle memory back to its host, which must then map each page again.
after_rest() {
    local times run
    times=$(for run in 1 2 3 4 5; do sleep 3 && runs=1 measure "$1" && echo "$ms"; done | sort -n | xargs)
    echo "| the same after 3 s of rest, five times | | | ${times// /, } ms |"
}

synthetic() {
    local samples=100000
    for size in "${sizes[@]}"; do
        "$BUILD/tests/bench/query" write "$size.hms" $samples $((samples / 10))
        samples=$((samples * 10))
    done
    heading 'Random sessions, 10 samples a stack' '100,000 samples' '1,000,000' '10,000,000'
    row '`report --top 30`' 'hotmiss report @.hms --top 30'
    after_rest 'hotmiss report tenfold.hms --top 30'
    row '`diff --top 30`' 'hotmiss diff @.hms @.hms --top 30'
    views
    exports
}

merging() {
    hotmiss record -o one.hms -- "$BUILD/tests/programs/sample" large 30 >/dev/null 2>&1
    local count=100
    for size in "${sizes[@]}"; do
        yes one.hms | head -n $count >"$size"
        count=$((count * 10))
    done
    heading 'Copies of a one-second session' 100 1,000 10,000
    row '`merge`' 'hotmiss merge -o /dev/null $(<@)'
    row '`report --by process`' 'hotmiss report --by process --top 30 $(<@)'
}

fixed() {
    local sizes=(once)
    heading 'Without an input' '' '' ''
    {
        row '`events`' 'hotmiss events' '`perf list`' 'perf list'
        row '`explain l2-miss`' 'hotmiss explain l2-miss'
        row '`doctor`' 'hotmiss doctor'
    } | sed 's/$/ | |/'
}

# An ssh that runs the far end here, and keeps what comes back from it.
link() {
    mkdir -p bin
    printf '#!/bin/sh\nsh | tee %s/traffic\n' "$work" >bin/ssh
    chmod +x bin/ssh
    local line='| traffic |' level
    for level in -O0 -O1 -O2; do
        PATH=$work/bin:$PATH measure "hotmiss record --ssh here -- g++ $level -c regex.cc"
        line+=" $(($(stat -c %s traffic) / ms)) KB/s for $(calculate "$ms / 1000" %.1f) s |"
    done
    heading 'g++ over `--ssh`' '`-O0`' '`-O1`' '`-O2`'
    echo "$line"
}

printf '%s\n' '| | Small | Large | Ten times |' '|---|---|---|---|'
for part in ${PARTS:-recording compiler chains programs text synthetic merging fixed link}; do $part; done
