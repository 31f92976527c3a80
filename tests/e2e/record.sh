# hotmiss record and stat: targets, limits, and what the command may rely on.

table() { hotmiss report "${FILE:-hotmiss.hms}" --format csv "$@" >table.csv; }
summary() { hotmiss report "${FILE:-hotmiss.hms}" --summary "$@" >summary; }
# expect_ms ROW LEAST MOST. A busy hypervisor adds time, so MOST is generous.
expect_ms() { expect_true "$(cell table.csv "$1" time) >= $2e6 && $(cell table.csv "$1" time) <= $3e6"; }
is_sampling() { ls -l "/proc/$1/fd" 2>/dev/null | grep -q perf_event && [ -s "${FILE:-hotmiss.hms}" ]; }
has_row() { table 2>/dev/null && grep -q "^$1," table.csv; }
is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
need_root() { [ "$(id -u)" = 0 ] || skip "needs root"; }

# fails STATUS REGEX ARGUMENT...: one line, and no session.
fails() {
    expect_status "$1" hotmiss "${@:3}"
    expect_match "^hotmiss: .*$2" stderr
    [ "$(wc -l <stderr)" = 1 ] && [ ! -e hotmiss.hms ]
}

test_bad_input_gets_one_line() {
    touch plain
    fails 127 'no such command' record -- no-such-command
    fails 126 'chmod' record -- ./plain
    fails 125 'no such process' record -p 4194303
    fails 2 'no process id' record -p abc
    fails 2 'did you mean page-faults' record -e pagefaults true
    fails 2 'nothing to record' record
    fails 2 'does not apply to hotmiss record' record --top 3 true
    fails 2 'does not apply to hotmiss report' report x -F 10
    fails 2 "unknown option '--frob'" record --frob true
    fails 2 'needs a value' record -o -- true
    fails 2 'whole number' record -F 1.5 true
    fails 2 'needs a command' record --repeat 2 -p $$
    fails 2 'not online' record -C 8000
    fails 2 'cannot expand' record -o %q -- touch ran
    fails 125 'cannot create' record -o no/folder -- touch ran
    fails 2 'too few' explain
    [ ! -e ran ]
}

test_every_command_has_help() {
    for command in record stat report diff export merge events explain doctor; do
        hotmiss --help | grep -q "^  $command "
        hotmiss $command --help >help
        expect_match "^Usage: hotmiss $command" help
    done
    for option in $({ hotmiss --help; hotmiss record --help; } | grep -oE -- ' --[a-z-]+' | sort -u); do
        grep -q -- "Fl ${option#-}\b" "$ROOT/man/hotmiss.1" || fail "$option is not in the manual"
    done
}

test_status_and_streams_pass_through() {
    echo input >in
    expect_status 7 hotmiss record sh -c 'cat; echo complaint >&2; exit 7' <in
    [ "$(cat stdout)" = input ] && [ "$(cat stderr)" = complaint ]
    expect_status 139 hotmiss record -- sh -c 'kill -SEGV $$'
    summary
    expect_match 'signal|SEGV' summary
    hotmiss record -o - -- echo aside 2>stderr >piped.hms
    [ "$(cat stderr)" = aside ]
    FILE=piped.hms summary
    expect_match 'echo aside' summary
}

test_command_inherits_what_hotmiss_got() {
    local probe='grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -Sn; ls /proc/self/fd; cut -d" " -f5 /proc/$$/stat
        env | grep -v "^_=" | sort'
    for engine in timer replay; do
        (
            trap '' USR1 PIPE
            ulimit -Sn 200
            exec 7</dev/null
            env --block-signal=USR2 sh -c "$probe" >native
            env --block-signal=USR2 hotmiss record --engine $engine sh -c "$probe" >recorded
        )
        diff native recorded
    done
}

test_output_name_expands_and_keeps_the_old_file() {
    SLURM_PROCID=5 hotmiss record --engine timer -o 'a%%.%h.%r.%p' sh -c 'echo $$' >pid
    [ -s "a%.$(hostname).5.$(cat pid)" ]
    echo precious >kept
    hotmiss record --engine timer -o kept true
    [ "$(cat kept.old)" = precious ]
}

# expect_rows GROUPING COUNT: so many threads or processes have time in spin(), and none has a nameless function.
expect_rows() {
    table --by "$1,function"
    expect_true "$(grep -c ',spin,crowd,' table.csv) == $2"
    expect_no_match 'unknown|lost' table.csv
}

test_threads_and_children_are_followed() {
    hotmiss record --engine timer "$PROGRAMS/crowd" threads 200 10
    expect_rows thread 200
    table
    expect_ms spin 1500 3000
    hotmiss record --engine timer "$PROGRAMS/crowd" children 200 20
    expect_rows process 200
    table
    expect_ms spin 3400 6000
}

test_time_of_processes_too_brief_for_a_sample_is_in_the_total() {
    hotmiss record --engine timer -F 200 bash -c \
        '"$0" spin 20; for i in {1..200}; do "$0" spin 1; done' "$PROGRAMS/crowd"
    table
    expect_ms '[unsampled]' 150 2000
    summary --format csv
    expect_true "$(cell summary time total) >= 220e6"
}

# park COMMAND...: starts it, and waits until it says that it is ready. `release` gives it its line.
park() {
    mkfifo go
    exec 8<>go
    "$@" <go >ready &
    target=$!
    eventually grep -q ready ready
}
release() { echo >&8; }

test_attach_finds_threads_and_children_that_exist() {
    park sh -c '"$0" parked 8 50; true' "$PROGRAMS/crowd"
    hotmiss record --engine timer -p $target &
    eventually is_sampling $!
    release
    wait $!
    table
    expect_ms spin 340 600
}

test_interrupt_leaves_an_attached_process_running() {
    "$PROGRAMS/crowd" spin 0 &
    local target=$!
    hotmiss record --engine timer -p $target &
    eventually has_row spin
    kill -INT $!
    wait $!
    ! is_gone $target || fail "the target has ended"
    summary
    expect_no_match 'cut|damage' summary
}

test_signal_to_hotmiss_reaches_the_command() {
    hotmiss record --engine timer sh -c 'trap "exit 9" TERM; echo >ready; while :; do sleep 0.02; done' &
    eventually test -e ready
    kill $!
    expect_status 9 wait $!
}

test_duration_ends_the_command_and_delay_skips_its_start() {
    hotmiss record --engine timer -d 0.2 sh -c '"$0" spin 0 & echo $! >pid; wait' "$PROGRAMS/crowd"
    eventually is_gone "$(cat pid)"
    has_row spin
    hotmiss record --engine timer --delay 1 "$PROGRAMS/crowd" phases 500
    has_row late
    expect_no_match '^early,' table.csv
}

test_events_are_sampled_after_a_count() {
    hotmiss record -e page-faults -c 100 --no-stacks "$PROGRAMS/crowd" touch 20000
    table
    expect_no_match time <(head -n 1 table.csv)
    expect_true "$(cell table.csv touch page-faults) >= 19700 && $(cell table.csv touch page-faults) <= 20200"
    summary --format csv
    expect_true "$(cell summary page-faults samples) >= 197 && $(cell summary page-faults samples) <= 203"
}

test_samples_that_do_not_fit_are_counted_as_lost() {
    hotmiss record -e page-faults -c 1 sh -c 'read line; "$0" touch 5000; echo >done' "$PROGRAMS/crowd" \
        < <(eventually test -e stopped) 2>stderr &
    eventually is_sampling $!
    kill -STOP $!
    touch stopped
    eventually test -e done
    kill -CONT $!
    wait $!
    expect_match 'lost [0-9]+ samples' stderr
    summary --format csv
    expect_true "$(cell summary page-faults samples) + $(grep -oE '[0-9]+' stderr | head -n 1) >= 5000"
    table
    local rows=$(awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "page-faults") at = i } { sum += $at } END { print sum }' table.csv)
    expect_true "$(cell table.csv '[lost]' page-faults) > 4000 && ($rows / $(cell summary page-faults total) - 1) ^ 2 < 0.01 ^ 2"
}

test_names_survive_the_loss_of_mappings() {
    hotmiss record -e page-faults -c 1 sh -c 'read line; "$0" touch 5000; exec "$0" parked 1 0 >ready' "$PROGRAMS/crowd" \
        < <(eventually test -e stopped && echo && eventually test -e resumed) 2>stderr &
    eventually is_sampling $!
    kill -STOP $!
    touch stopped
    eventually test -s ready
    kill -CONT $!
    touch resumed
    eventually has_row spin
    kill $!
}

test_where_perf_is_refused_attaching_names_the_fix() {
    expect_status 125 "$PROGRAMS/crowd" confined hotmiss record -p $$
    expect_match 'cannot attach: a seccomp filter.*--cap-add' stderr
    "$PROGRAMS/crowd" confined hotmiss doctor >findings
    expect_match '^no +perf_event_open +a seccomp filter' findings
    expect_match '^ok +replay, launched' findings
}

test_without_perf_the_time_of_a_brief_command_is_unknown() {
    "$PROGRAMS/crowd" confined hotmiss stat -F 1 --engine timer --format csv true >totals 2>stderr
    [ -z "$(cell totals time total)" ]
    expect_match 'before its first sample' stderr
}

test_a_command_that_cannot_be_followed_says_so() {
    need_root
    share_with_user crowd
    chmod 711 crowd
    as_user ./hotmiss record --engine timer ./crowd spin 10 2>stderr
    expect_match 'setuid or unreadable' stderr
}

test_an_ordinary_user_records_within_low_limits() {
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "users may not sample here"
    share_with_user crowd
    as_user sh -c 'ulimit -l 0; ulimit -n $((24 + 2 * $(nproc))); ./hotmiss record --engine timer ./crowd spin 200'
    table
    expect_ms spin 150 300
    expect_true "$(cell table.csv main 'time total') >= $(cell table.csv spin time)"
    need_root
    expect_status 125 as_user ./hotmiss record -o other -p $$
    expect_match 'no permission to sample process .*root' stderr
}

test_too_few_descriptors_are_explained() {
    park "$PROGRAMS/crowd" parked 100 1
    (ulimit -n 64 && fails 125 'ulimit -Hn' record --engine timer -p $target)
    (ulimit -Sn 64 && hotmiss record --engine timer -d 0.05 -p $target)
}

test_whole_cpus_and_kernel_frames() {
    need_root
    local cpu=$(($(nproc) - 1))
    taskset -c $cpu "$PROGRAMS/crowd" spin 0 &
    hotmiss record --engine timer -a -d 0.2
    has_row spin
    hotmiss record --engine timer -C $cpu -- sleep 0.2
    has_row spin
    [ $cpu = 0 ] || { hotmiss record --engine timer -C 0 -d 0.1 && table --by process && expect_no_match "\b$!\b" table.csv; }
    kill $!
    hotmiss record --engine timer "$PROGRAMS/crowd" zeros 150
    table
    expect_true "$(cell table.csv vfs_read 'time total') > 100e6 && $(cell table.csv read_zeros 'time total') > 100e6"
}

test_the_time_of_a_crowd_is_whole_for_an_ordinary_user() {
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "users may not sample here"
    share_with_user crowd
    as_user ./hotmiss record --engine timer ./crowd threads 600 3
    summary --format csv
    expect_true "$(cell summary time total) >= 1700e6"
}

test_only_the_picked_process_is_replayed_among_all() {
    need_root
    local picked=pick$$ spared=spare$$
    cp "$PROGRAMS/workloads" $picked
    cp "$PROGRAMS/workloads" $spared
    ./$spared chase 64 100000000 &
    ./$picked chase 64 100000000 &
    screen_start 130x20 "hotmiss -a --engine replay --by process --filter $picked"
    screen_wait "^.{0,6}$picked.*pid $!"
    screen_keys p
    screen_wait "Replaying process $!"
    screen_wait "$picked.*% .*[0-9]+[kMG] +[0-9.]+[kMG]"
    screen_keys q
    screen_wait '\[exit 0\]'
    FILE=$(find "$HOME" -name '*.hms') table --by process
    expect_true "$(cell table.csv $picked l1d-miss) > 0"
    [ -z "$(cell table.csv $spared l1d-miss)" ]
}

test_killing_hotmiss_keeps_the_session_and_spares_the_command() {
    hotmiss record sh -c '"$0" spin 100; until [ -e go ]; do sleep 0.02; done; echo finished' "$PROGRAMS/crowd" >out &
    eventually has_row spin
    kill -KILL $!
    touch go
    eventually grep -q finished out
    has_row spin
}

test_a_full_disk_gives_an_error_and_a_valid_file() {
    expect_status 125 bash -c 'ulimit -f 1; hotmiss record --engine timer sh -c "$0 children 100 2; echo >done"' "$PROGRAMS/crowd"
    expect_match 'hotmiss.hms.*too large' stderr
    [ -e done ]
    summary
    expect_match 'crowd' summary
}

test_stat_counts_and_repeats() {
    hotmiss stat --engine timer --format csv "$PROGRAMS/crowd" touch 3000 >totals
    [ "$(head -n 1 totals)" = event,total,error,source,samples ]
    expect_true "$(cell totals page-faults total) >= 3000 && $(cell totals page-faults total) < 3300"
    printf 'one\ntwo\n' >in
    { read -r && hotmiss stat --engine timer --repeat 3 --cold cat >stdout 2>stderr; } <in
    [ "$(xargs <stdout)" = 'two two two' ]
    expect_match 'Trials +3' stderr
    echo | fails 2 'pipe' stat --repeat 2 cat
    expect_status 3 hotmiss stat --engine timer -o totals sh -c 'exit 3'
    expect_match 'page-faults' totals
}

test_exact_engine_counts_both_levels() {
    hotmiss record --engine exact --cache l2=256K:8,llc=24M:16 "$PROGRAMS/sample" large 0 >stdout 2>stderr
    expect_match 'rounded llc from 24576K:16 to 24576K:24' stderr
    table
    [ "$(cell table.csv link_nodes 'l2-miss source')" = modelled ]
    # One miss for each of the buffer's 131072 lines; only L2 misses them again in the shuffle.
    expect_true "$(cell table.csv link_nodes llc-miss) >= 131072 && $(cell table.csv link_nodes llc-miss) < 132000"
    expect_true "$(cell table.csv link_nodes l2-miss) > 300000"
}

test_exact_engine_counts_a_forked_child_once() {
    hotmiss record --engine exact -e instructions sh -c 'i=0; while [ $i -lt 300 ]; do i=$((i + 1)); done; (:); (:)'
    table --by process
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "instructions") at = i } NR > 1 { print $at }' table.csv |
        sort -rn >counts
    expect_true "$(wc -l <counts) == 3 && $(sed -n 1p counts) > 20 * $(sed -n 2p counts)"
}

test_without_a_terminal_the_table_is_printed() {
    setsid -w hotmiss --engine timer -- "$PROGRAMS/crowd" spin 50 >stdout 2>stderr
    expect_match spin stderr
    [ ! -s stdout ]
}

test_live_view_keeps_output_apart_and_ends_its_command() {
    hotmiss record --engine timer -o base.hms "$PROGRAMS/crowd" spin 50
    screen_start 120x30 "hotmiss --engine timer --baseline base.hms -- sh -c \
        'echo \$\$ >pid; echo to-file; echo to-pane >&2; exec $PROGRAMS/crowd spin 0' >out"
    screen_wait '^.{0,6}spin .*[0-9]'
    screen_wait '^.{0,3}to-pane'
    screen_keys q
    screen_wait '\[exit 0\]'
    [ "$(cat out)" = to-file ]
    is_gone "$(cat pid)"
    FILE=$(find "$HOME" -name '*.hms') has_row spin
}

test_command_outlives_a_killed_live_view() {
    screen_start 100x24 "hotmiss --engine timer -- sh -c \
        'echo started; until [ -e go ]; do sleep 0.02; done; seq 20000; echo >done'"
    screen_wait '^.{0,3}started'
    kill -KILL "$(pgrep -P "$(screen_tmux display -p '#{pane_pid}')")"
    screen_wait 'exit 137'
    touch go
    eventually test -e done
}

test_hardware_counts_agree_with_perf() {
    command -v perf >/dev/null && hotmiss doctor | grep -q '^ok *hardware' || skip "needs a PMU and perf"
    perf stat -x, -o peer -e instructions:u "$PROGRAMS/sample" large 5
    local truth=$(awk -F, '/instructions/ { sum += $1 } END { print sum }' peer)
    hotmiss stat --format csv -o totals -e instructions:u "$PROGRAMS/sample" large 5
    expect_true "($(cell totals instructions:u total) / $truth - 1) ^ 2 < 0.02 ^ 2"
    hotmiss record -e instructions:u,l1d-miss "$PROGRAMS/sample" large 20
    table --sort l1d-miss
    [ "$(cell table.csv chase 'l1d-miss source')" = measured ]
    expect_match '^chase,' <(sed -n 2p table.csv)
}

test_stat_does_not_count_its_own_stops_as_context_switches() {
    [ "$(id -u)" = 0 ] || skip "context switches need kernel mode"
    hotmiss stat --engine timer --format csv -- true >table
    expect_match '^context-switches,' table
    hotmiss stat --engine replay --format csv -- true >table
    expect_match '^page-faults,' table
    expect_no_match context-switches table
}
