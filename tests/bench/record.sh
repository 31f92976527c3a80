# What recording costs the target, beside perf. PARTS picks some of: overhead start crowds cold.
set -eu
PATH=$BUILD:$PATH
crowd=$BUILD/tests/programs/crowd
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work
exec </dev/null

calculate() { awk "BEGIN { printf \"${2:-%.3f}\", $1 }"; }
median() { sort -g | awk '{ all[NR] = $1 } END { print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'; }

seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null 2>&1
    calculate "$EPOCHREALTIME - $start" '%.6f\n'
}

# The target times itself, so that starting and finishing the recorder are left out. Runs alternate, since
# the machine's speed drifts.
slowdown() {
    local label=$1 timed=(bash -c 'start=$EPOCHREALTIME; "$@" >/dev/null; echo "$EPOCHREALTIME - $start" >took' -)
    shift
    : >ours
    : >theirs
    for ((round = 0; round < ${ROUNDS:-7}; round++)); do
        hotmiss record --engine timer -- "${timed[@]}" "$@"
        local ours=$(<took)
        "${timed[@]}" "$@"
        local native=$(<took)
        perf record -q -N -B --no-bpf-event -e task-clock -F 999 --call-graph dwarf -- "${timed[@]}" "$@"
        calculate "100 * (($ours) / ($native) - 1)" '%f\n' >>ours
        calculate "100 * (($(<took)) / ($native) - 1)" '%f\n' >>theirs
    done
    printf '%-36s hotmiss %+.1f%%   perf %+.1f%%\n' "slowdown of $label" "$(median <ours)" "$(median <theirs)"
}

overhead() {
    slowdown 'sample small' "$BUILD/tests/programs/sample" small 40
    head -c 1800K "$BUILD/hotmiss" >input
    slowdown 'xz -6' xz -6 -c input
}

beside() {
    local ours=$(for _ in 1 2 3 4 5 6 7; do seconds $2; done | median)
    local theirs=$(for _ in 1 2 3; do seconds $3; done | median)
    printf '%-36s hotmiss %.3f s   perf %.3f s   %sx\n' "$1" "$ours" "$theirs" "$(calculate "$theirs / $ours" %.1f)"
}

start() {
    beside 'record true' 'hotmiss record true' 'perf record --call-graph dwarf true'
    beside 'stat true, timer' 'hotmiss stat --engine timer true' 'perf stat true'
    beside 'stat true, replay' 'hotmiss stat true' 'perf stat true'
    beside 'list events' 'hotmiss events' 'perf list'
}

samples() {
    hotmiss report hotmiss.hms --summary >summary
    printf '%-36s %s samples, %s lost, %s MiB\n' "$1" "$(awk '$1 == "time" { print $(NF - 1) }' summary)" \
        "$(awk '/^Lost/ { print $3 }' summary)" $(($(<peak) / 1024))
}

crowds() {
    local record=(command time -f %M -o peak hotmiss record --engine timer)
    "${record[@]}" "$crowd" threads 200 15 2>/dev/null
    samples '200 threads of 15 ms'
    "${record[@]}" "$crowd" children 200 20 2>/dev/null
    samples '200 children of 20 ms'
    "${record[@]}" "$crowd" threads 2000 3 2>/dev/null
    samples '2,000 threads of 3 ms'
    sleep 1.5 | "$crowd" parked 2000 3 >ready &
    until [ -s ready ]; do sleep 0.01; done
    "${record[@]}" -p $! 2>/dev/null
    samples 'the same, attached'
}

cold() {
    head -c 256K /dev/zero >lines
    for option in '' --cold; do
        printf '%-36s %s ns a line\n' "first walk of 256 KiB${option:+, }$option" \
            "$(taskset -c 0 hotmiss stat --engine timer --repeat 21 $option -o totals "$crowd" walk lines | median)"
    done
}

for part in ${PARTS:-overhead start crowds cold}; do "$part"; done
