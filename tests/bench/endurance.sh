# A live view of a busy, forking, multi-threaded target, minute by minute. MINUTES says how long; the default is 2.
# OPTIONS are for hotmiss, and KEEP names a file for the session.
# Halfway through, the terminal reads nothing for 20 seconds.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export TERM=xterm-256color LC_ALL=C.UTF-8 XDG_STATE_HOME=$work XDG_CONFIG_HOME=$work PATH=$BUILD:$BUILD/tests/programs:$PATH
minutes=${MINUTES:-2}

# The compiler brings ever new stacks, and the rest some hundred new threads and processes a second.
printf '#include <regex>\nint main(int, char **v) { return std::regex_match(v[1], std::regex(v[2])); }' >regex.cc
cat >target <<'END'
while :; do g++ -O2 -c regex.cc; done &
while :; do crowd threads 100 4; crowd children 100 3; workloads threads 16384 20 >/dev/null; done
END

steps=('see:first rows:Module')
for ((minute = 1; minute <= minutes; minute++)); do
    steps+=("rate:minute $minute, output:60" "keys:minute $minute, moving and sorting:j,j,k,k,<,>")
done
mkfifo lines
# shellcheck disable=SC2086
"$BUILD/tests/bench/screen" "${steps[@]}" 'rate:before quitting, output:1' 'quit:quit:q' -- hotmiss ${OPTIONS:-} -- sh target >lines &
terminal=$!
while IFS= read -r line; do
    [[ $line == *', output'* ]] || echo "$line"
    [[ $line == *sorting* ]] || continue
    viewer=$(pgrep -P $terminal)
    awk -v open="$(find /proc/"$viewer"/fd -mindepth 1 | wc -l)" '{ MiB[$1] = $2 / 1024 }
        END { printf "    %d MiB, at most %d so far (target 200); %d descriptors\n", MiB["VmRSS:"], MiB["VmHWM:"], open }' \
        /proc/"$viewer"/status
    if [[ $line == *"minute $((minutes / 2)),"* ]]; then kill -STOP $terminal && sleep 20 && kill -CONT $terminal; fi
done <lines
wait $terminal
du -h hotmiss/sessions/*.hms
hotmiss report hotmiss/sessions/*.hms --summary
[ -z "${KEEP:-}" ] || cp hotmiss/sessions/*.hms "$KEEP"
