#!/usr/bin/env bash
# How fast the screen answers, and how much it sends, at 160x45.
# PARTS picks from "measured replayed diff live", and SIZES lists numbers of functions.
set -eu
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
export TERM=xterm-256color LC_ALL=C.UTF-8 XDG_STATE_HOME=$work XDG_CONFIG_HOME=$work
drive=$BUILD/tests/bench/screen fixture=$BUILD/tests/screen/fixture

# every_view ARGUMENTS...
every_view() {
    "$drive" 'see:open:Function' \
        'keys:move (target 16 ms):j,j,j,j,k,\6,\6,\6,\2,G,k,\33OH' \
        'keys:sort again (target 50 ms):<,<,<,>,>,>,I,I' \
        'keys:sort by a metric:>,I,I,<' \
        'keys:sort by name:<,<,<,<,>,>,>,>' \
        'keys:totals, first and later times:t,t,t,t' \
        'keys:expand to callers:l,l,l' \
        'keys:search, for each letter:/,_,9,9,9,\r' \
        'keys:filter, for each letter:\\,_,7,7,\177,\177,\177,\177' \
        'keys:open the source:\r' \
        'keys:move in the source:a,a' \
        'keys:open the tree of calls:2' \
        'keys:open the flame graph:3' \
        'keys:move in the flame graph:j,k,j,k' \
        'keys:open the objects:4' \
        'keys:open the conflicts:5' \
        'keys:open the timeline:6' \
        'keys:open the summary:7' \
        'keys:change between open views:1,2,3,4,5,6,7,1' \
        'keys:focus on a function:F' 'keys:undo that:u' \
        'keys::g,j' 'keys:regroup by line:\r' \
        'keys::g,j,j,j,j' 'keys:regroup by thread:\r' \
        'idle:CPU time in 1 s of rest (target 0):1' \
        'quit:quit (target 100 ms):q' -- "$BUILD/hotmiss" "$@"
}

saved() {
    for size in ${SIZES:-10000 100000}; do
        echo "$1: $size functions and $((10 * size)) stacks"
        "$fixture" "${1/diff/measured}-$size" "$work/a.hms"
        if [ "$1" = diff ]; then every_view diff "$work/a.hms" "$work/a.hms"; else every_view "$work/a.hms"; fi
    done
}

live() {
    echo "100000 functions as a live run, while its figures are worked out afresh"
    "$drive" 'see:open, with making it up:Function' "keys:move (target 16 ms):$(printf 'j,k,%.0s' {1..25})j" \
        "keys:expand and collapse:$(printf 'l,h,%.0s' {1..25})l" \
        'quit:quit (target 100 ms):q' -- "$fixture" measured-100000 --live

    echo "hotmiss -- xz -6"
    "$drive" 'see:first rows (target 500 ms):liblzma' 'quit:quit:q' -- sh -c \
        'exec "$0" -- xz -6 -c "$1" >/dev/null' "$BUILD/hotmiss" "$(command -v perf)"

    # Many functions of like weight, so that the rows keep changing places.
    python3 -c 'while True: __import__("json").loads(__import__("json").dumps([{str(i): [i, 0.5, "x"]} for i in range(999)]))' &
    echo "hotmiss -p, on python3"
    sleep 1
    "$drive" 'see:first rows:Py' 'rate:output in the first 3 s:3' 'rate:output from then on (target 2000):15' \
        'quit:quit (target 100 ms):q' -- "$BUILD/hotmiss" -p $!
    echo "perf top -p, on the same"
    "$drive" 'see:first rows:Py' 'rate:output:6' 'quit:quit:q' -- perf top -e cpu-clock -p $!
}

for part in ${PARTS:-measured replayed diff live}; do
    if [ "$part" = live ]; then live; else saved "$part"; fi
done
