#!/usr/bin/env bash
# Stacks and names on real programs beside perf, and what sampling, --objects and tasks cost the target.
# PARTS picks some of: roots cost slowdown objects conflicts tasks.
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
    for _ in 1 2 3 4 5; do cost_once; done
}

cost_once() {
    local ours ours_report theirs theirs_report
    ours=$(own_cpu "${record[@]}" --)
    ours_report=$(seconds '%U %S' hotmiss report run.hms)
    theirs=$(own_cpu "${perf_record[@]}")
    theirs_report=$(seconds '%U %S' perf report --no-inline --stdio)
    echo "  hotmiss $ours + $ours_report, perf $theirs + $theirs_report," \
        "ratio $(calculate "($ours + $ours_report) / ($theirs + $theirs_report)")"
}

# slower ROUNDS COMMAND WRAPPER...: for each wrapper but the first, the median of what turns.c measures.
slower() {
    for ((round = 0; round < $1; round++)); do "$BUILD/tests/bench/turns" "${@:2}" 2>/dev/null; done >rounds
    for ((column = 1; column < $# - 2; column++)); do printf '%+9.1f%%' "$(cut -d' ' -f$column rounds | median)"; done
    echo
}

slowdown() {
    local timer='perf record -q -N -B --no-bpf-event -e task-clock -F 999'
    printf '%-28s%10s%10s%10s%10s\n' 'Slowdown (target 2%)' again hotmiss 'perf dwarf' 'perf bare'
    head -c 1500K "$(g++ -print-prog-name=cc1plus)" >input
    for program in "$BUILD/tests/programs/sample small 15" 'xz -6 -c input' 'sqlite3 :memory: -init join.sql .quit'; do
        printf '  %-26.25s' "${program##*/}"
        slower 5 "$program" env env "${record[*]}" "$timer --call-graph dwarf -o dwarf.data" "$timer -o bare.data"
    done
}

objects() {
    echo "Slowdown that --objects adds (target 20%)"
    g++ -O2 -g -o allocate "$root/tests/bench/allocate.cpp"
    for program in ./allocate\ {loop,mixed,tree,strings} 'env PYTHONMALLOC=malloc /usr/bin/python3 table.py'; do
        printf '  %-50s' "$program"
        slower 7 "$program" "${record[*]}" "${record[*]} --objects -o objects.hms"
    done
}

conflicts() {
    echo "Matrix product: whether the inner loop is flagged, its L2 stay, and its time without hotmiss"
    for kind in 'matrix 1008' 'matrix 1024' 'matrix 1040' 'padded-matrix 1024'; do
        # shellcheck disable=SC2086
        set -- "$BUILD/tests/programs/workloads" $kind 200
        hotmiss record --engine replay -o run.hms "$@" >/dev/null
        printf '  %-20s flagged %s, stay %s, %s s\n' "$kind" "$(hotmiss report run.hms --conflicts | grep -c '^!' || true)" \
            "$(hotmiss report run.hms --columns l2-stay --filter multiply --format csv | awk -F, 'NR == 2 { printf "%d", $3 }')" \
            "$(for _ in 1 2 3; do seconds %R "$@"; done | median)"
    done
}

tasks() {
    printf '#include <hotmiss/task.h>\nint main(void) { for (int i = 0; i < 500000000; i++) { HOTMISS_TASK("a phase"); } }\n' >task.c
    gcc -O2 -I"$root/include" -o task task.c
    echo "Beginning and ending a task: $(calculate "$(seconds %U ./task) * 2") ns"
}

for part in ${PARTS:-roots cost slowdown objects conflicts tasks}; do "$part"; done
