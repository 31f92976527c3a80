# What replay costs an attached program, as that program sees it, and what its helper holds. `make accuracy` has the
# cost to launched ones. SECONDS_EACH sets the length of a run.
set -eu
programs=$BUILD/tests/programs
seconds=${SECONDS_EACH:-30}
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT
attach() { "$BUILD/hotmiss" record --engine replay -o "$work/run.hms" "$@" 2>/dev/null; }

echo "alone:    $("$programs/pauses" $((seconds / 3)))"
"$programs/pauses" "$seconds" >"$work/pauses" &
attach -p $!
echo "attached: $(cat "$work/pauses")"

"$programs/workloads" chase $((10 << 20)) 1000 &
target=$!
"$BUILD/hotmiss" record --engine replay --budget 30 -d 10 -o "$work/run.hms" -p $target 2>/dev/null &
sleep 9
helper=$(pgrep -P "$(pgrep -P $! -x hotmiss-tracer)" -x hotmiss-helper)
echo "helper of a 10 GiB target: $(awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$helper/status") MiB at most"
