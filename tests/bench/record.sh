# Short commands beside perf, crowds of threads, and --cold. PARTS picks some of: start crowds cold.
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

beside() {
    for ((round = 0; round < ${4:-21}; round++)); do echo "$(seconds $2) $(seconds $3)"; done >rounds
    local ours=$(cut -d' ' -f1 rounds | median) theirs=$(cut -d' ' -f2 rounds | median)
    printf '%-36s hotmiss %.4f s   perf %.4f s   %sx\n' "$1" "$ours" "$theirs" "$(calculate "$theirs / $ours" %.1f)"
}

start() {
    beside 'record true' 'hotmiss record true' 'perf record --call-graph dwarf true' 3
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
    cp "$BUILD/hotmiss" "$crowd" . && chmod 777 . && rm -f hotmiss.hms*
    local user=()
    [ "$(id -u)" != 0 ] || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    command time -f %M -o peak "${user[@]}" ./hotmiss record --engine timer ./crowd threads 2000 3 2>/dev/null
    samples 'the same, as an ordinary user'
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

for part in ${PARTS:-start crowds cold}; do "$part"; done
