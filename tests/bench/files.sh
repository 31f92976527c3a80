# Sessions, importers, exports and merging, beside each format's own tool. PARTS picks some of them.
set -eu
PATH=$BUILD:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work

# measure COMMAND...: sets seconds, the least of RUNS runs, and mib.
measure() {
    local run start times=
    for ((run = 0; run < ${RUNS:-3}; run++)); do
        start=$EPOCHREALTIME
        command time -f %M -o peak "$@" >output 2>messages || { cat messages && exit 1; }
        times+="$(awk "BEGIN { print $EPOCHREALTIME - $start }")"$'\n'
    done
    seconds=$(printf %s "$times" | sort -g | head -n 1)
    mib=$(($(cat peak) / 1024))
}

alone() {
    measure "${@:2}"
    printf '%-44s %7.3f s %5d MiB\n' "$1" "$seconds" "$mib"
}

# beside LABEL 'OUR COMMAND' 'THEIR COMMAND'
beside() {
    RUNS=1 measure $3
    local their_seconds=$seconds their_mib=$mib
    measure $2
    printf '%-44s %7.3f s %5d MiB   %s: %.3f s %d MiB, %.1fx\n' "$1" "$seconds" "$mib" "${3%% -*}" \
        "$their_seconds" "$their_mib" "$(awk "BEGIN { print $their_seconds / $seconds }")"
}

compiler() {
    cat >regex.cc <<'END'
#include <iostream>
#include <regex>
int main(int, char **argv) { std::cout << std::regex_replace(argv[1], std::regex(argv[2]), argv[3]); }
END
    hotmiss record -o g++.hms -- g++ -O2 -c regex.cc 2>/dev/null
    perf record -q -F 999 -z --call-graph dwarf -o g++.zstd -- g++ -O2 -c regex.cc
    perf record -q -F 999 --call-graph dwarf -o g++.data -- g++ -O2 -c regex.cc
    stat -c %s g++.hms g++.zstd | xargs |
        awk '{ printf "%-44s %7d KB   perf record -z: %d KB, %.1fx\n", "g++: session size", $1 / 1e3, $2 / 1e3, $2 / $1 }'
    local perf_report='perf report --stdio --no-inline -i'
    beside 'g++: open and report a session' 'hotmiss report g++.hms' "$perf_report g++.zstd"
    beside 'g++: import and report perf.data' 'hotmiss report g++.data' "$perf_report g++.data"
    for format in folded callgrind pprof html; do
        alone "g++: export $format" hotmiss export g++.hms --format $format
    done
}

plain_perf() {
    perf record -q -F 20000 -g -o many.data -- "$BUILD/tests/programs/sample" large 250 >/dev/null
    beside "perf.data, $(perf script -G -F period -i many.data | wc -l) samples with chains" \
        'hotmiss report many.data' 'perf report --stdio --no-inline -i many.data'
}

text() {
    valgrind -q --tool=callgrind --cache-sim=yes --dump-instr=yes --callgrind-out-file=python.out \
        /usr/bin/python3 -c 'import argparse, json, decimal' 2>/dev/null
    beside "Callgrind, $(($(stat -c %s python.out) / 1000)) KB" 'hotmiss report python.out' \
        'callgrind_annotate --auto=no python.out'
    for stacks in 10000 100000; do
        "$BUILD/tests/bench/query" write random.hms $((stacks * 10)) $stacks
        hotmiss export random.hms --format folded --event time -o stacks
        beside "folded, $(($(stat -c %s stacks) / 1000)) KB" 'hotmiss report stacks' \
            'perl -- /usr/share/perl5/Devel/NYTProf/flamegraph.pl stacks'
        for format in folded callgrind pprof html; do
            alone "$stacks stacks: export $format" hotmiss export random.hms --format $format
        done
    done
}

merging() {
    hotmiss record -o one.hms -- "$BUILD/tests/programs/sample" large 30 >/dev/null 2>&1
    for count in 100 1000 10000; do
        alone "merge $count sessions" hotmiss merge -o /dev/null $(yes one.hms | head -n $count)
    done
}

for part in ${PARTS:-compiler plain_perf text merging}; do $part; done
