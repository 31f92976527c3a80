#!/usr/bin/env bash
# How fast the screen answers, and how much it sends, at 160x45.
set -eu
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
export TERM=xterm-256color LC_ALL=C.UTF-8 XDG_STATE_HOME=$work XDG_CONFIG_HOME=$work
drive=$BUILD/tests/bench/screen

echo "A session of 100,000 functions and 1,000,000 stacks"
"$BUILD/tests/screen/fixture" huge "$work/huge.hms"
"$drive" 'see:open:Module' \
    'keys:move (target 16 ms):j,j,j,j,k,\6,\6,\6,\2,G,k,\33OH' \
    'keys:sort again (target 50 ms):<,<,<,>,>,>,I,I' \
    'keys:sort by name:<,<,<,<,>,>,>,>' \
    'keys:totals, first and later times:t,t,t,t' \
    'keys:expand to callers:l,l,l,l,l,l' \
    'keys:search, for each letter:/,_,9,9,9,9,\r' \
    'keys:filter, for each letter:\\,_,7,7,\177,\177,\177,\177' \
    'keys:open the source:\r' \
    'keys:move in the source:],[,a,a' \
    'keys:open the tree of calls:2' \
    'keys:open the flame graph:3' \
    'keys:move in the flame graph:j,j,k,k,j,k' \
    'keys:open the timeline:6' \
    'keys:change between open views:1,2,3,6,7,1' \
    'idle:CPU time in 2 s of rest (target 0):2' \
    'quit:quit (target 100 ms):q' -- "$BUILD/hotmiss" "$work/huge.hms"

echo "The same as a live run, while its figures are worked out afresh"
"$drive" 'see:open, with making it up:Module' "keys:move (target 16 ms):$(printf 'j,k,%.0s' {1..60})j" \
    'quit:quit (target 100 ms):q' -- "$BUILD/tests/screen/fixture" huge --live

# Many functions of like weight, so that the rows keep changing places.
busy='while True: __import__("json").loads(__import__("json").dumps([{str(i): [i, 0.5, "x"]} for i in range(999)]))'
python3 -c "$busy" &
target=$!
echo "hotmiss -p, live on python3"
"$drive" 'see:first rows:_Py' 'rate:output in the first 3 s:3' 'rate:output from then on (target 2000):15' \
    'quit:quit (target 100 ms):q' -- "$BUILD/hotmiss" -p $target
echo "perf top -p, on the same"
"$drive" 'see:first rows:_Py' 'rate:output in the first 3 s:3' 'rate:output from then on:15' \
    'quit:quit:q' -- perf top -e cpu-clock -p $target
