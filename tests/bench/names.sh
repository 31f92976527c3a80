#!/usr/bin/env bash
# Stacks and names on real programs beside perf, and what sampling, --objects and tasks cost the target.
# PARTS picks some of: roots cost slowdown objects tasks.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PATH=$BUILD:$PATH XDG_STATE_HOME=$work
unset DEBUGINFOD_URLS

cat >regex.cpp <<'END'
#include <regex>
bool matches(const std::string &text) { return std::regex_search(text, std::regex("a+b*")); }
END
cat >join.sql <<'END'
create table t as with recursive c(x) as (select 1 union all select x + 1 from c where x < 500000)
    select x, abs(random()) % 100000 y, hex(randomblob(8)) z from c;
create index i on t(y);
select count(*) from t a join t b on a.y = b.x;
END
cat >table.py <<'END'
import json
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
fib(31)
json.loads(json.dumps({str(i): [i] for i in range(300000)}))
END
compile=(g++ -O2 -c regex.cpp)
record=(hotmiss record --engine timer -F 999 -o run.hms)
perf_record=(perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -o perf.data)

# seconds FORMAT COMMAND...: as bash's `time` measures it, with the terms of FORMAT added up.
seconds() {
    local TIMEFORMAT=$1
    { time "${@:2}" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}
median() { sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'; }
calculate() { awk "BEGIN { printf \"%.${2:-2}f\", $1 }"; }

roots_of() {
    "${record[@]}" -- "$@" >/dev/null
    "${perf_record[@]}" "$@" >/dev/null
    printf '  %-8s hotmiss %s%%, perf %s%%\n' "${1##*/}" \
        "$(hotmiss export run.hms --format folded |
            awk '{ all += $NF } !/^\[truncated\]/ { whole += $NF } END { printf "%.1f", 100 * whole / all }')" \
        "$(perf script -F ip,sym --no-inline --max-stack 4096 2>/dev/null | awk -v RS= '
            { all++ } / (_start|_dl_start_user|__libc_start_[^ ]*|_*clone3?)(\n|$)/ { whole++ }
            END { printf "%.1f", 100 * whole / all }')"
}

roots() {
    echo "Samples whose stack reaches the root (target 99%)"
    roots_of "${compile[@]}"
    roots_of sqlite3 :memory: '.read join.sql'
    roots_of /usr/bin/python3 table.py
}

# own_cpu RECORDER...: the CPU time of the recorder, without that of the compiler that it runs.
own_cpu() {
    local all
    all=$(seconds '%U %S' "$@" bash -c 'TIMEFORMAT="%U %S"; { time "$@"; } 2>target' - "${compile[@]}")
    calculate "$all - $(awk '{ print $1 + $2 }' target)" 3
}

cost() {
    echo "CPU seconds for recording g++ and the first report, without g++'s own (target: half of perf's)"
    local ours ours_report theirs theirs_report
    ours=$(own_cpu "${record[@]}" --)
    ours_report=$(seconds '%U %S' hotmiss report run.hms)
    theirs=$(own_cpu "${perf_record[@]}")
    theirs_report=$(seconds '%U %S' perf report --no-inline --stdio)
    echo "  hotmiss $ours + $ours_report, perf $theirs + $theirs_report," \
        "ratio $(calculate "($ours + $ours_report) / ($theirs + $theirs_report)")"
}

# elapsed_under WRAPPER... -- COMMAND...: the command's own elapsed time, without the wrapper's start and end.
elapsed_under() {
    local wrapper=()
    while [ "$1" != -- ]; do wrapper+=("$1") && shift; done
    "${wrapper[@]}" bash -c 'TIMEFORMAT=%R; { time "$@" >/dev/null; } 2>target' - "${@:2}" 2>/dev/null
    cat target
}

# compare ROUNDS 'WRAPPER A' 'WRAPPER B' COMMAND...: the median by which B is slower, in alternating runs.
compare() {
    for ((round = 0; round < $1; round++)); do
        # shellcheck disable=SC2086
        calculate "100 * ($(elapsed_under $3 -- "${@:4}") / $(elapsed_under $2 -- "${@:4}") - 1)" 1 && echo
    done | median
}

slowdown() {
    echo "Slowdown of the target at 999 Hz with stacks (target 2%)"
    for program in "$BUILD/tests/programs/sample small 20" "sqlite3 :memory: -init join.sql .quit"; do
        # shellcheck disable=SC2086
        echo "  ${program##*/}: hotmiss $(compare 5 env "${record[*]}" $program)%, perf $(compare 5 env "${perf_record[*]}" $program)%"
    done
}

objects() {
    echo "Slowdown that --objects adds (target 20%)"
    g++ -O2 -g -o allocate "$root/tests/bench/allocate.cpp"
    for kind in loop mixed tree strings; do
        echo "  $kind: $(compare 5 "${record[*]}" "${record[*]} --objects" ./allocate $kind)%"
    done
    echo "  python3 on malloc: $(PYTHONMALLOC=malloc compare 5 "${record[*]}" "${record[*]} --objects" /usr/bin/python3 table.py)%"
}

tasks() {
    printf '#include <hotmiss/task.h>\nint main(void) { for (int i = 0; i < 500000000; i++) { HOTMISS_TASK("a phase"); } }\n' >task.c
    gcc -O2 -I"$root/include" -o task task.c
    echo "Beginning and ending a task: $(calculate "$(seconds %U ./task) * 2") ns"
}

for part in ${PARTS:-roots cost slowdown objects tasks}; do "$part"; done
