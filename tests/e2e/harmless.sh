# Replay leaves the target as it found it. For a harder try, WINDOWS sets how many windows a target sits through, and
# KILLS how many times hotmiss is killed or suspended.

# has_windows FIELD LEAST: field 2 of that line counts the confirmed ones, and field 4 the attempts.
has_windows() {
    hotmiss report run.hms --summary >summary 2>&1 &&
        awk -v field="$1" -v least="$2" '$1 == "Replay" && $field >= least { ok = 1 } END { exit !ok }' summary
}

# survives MODE [WRAPPER...]: as a launched command, under as many pauses as there is time for.
survives() {
    local mode=$1
    shift
    "$@" hotmiss record --engine replay --budget 70 -o run.hms -- "$PROGRAMS/fragile" "$mode" >output &
    eventually has_windows "${FIELD:-2}" "${WINDOWS:-5}" || fail "no windows: $(cat output summary)"
    touch stop
    wait $! || fail "$(cat output)"
    [ "$(cat output)" = unharmed ]
}

test_system_calls_are_never_cut_short() { survives calls-alone; }
# Replay soon leaves such a main thread alone, so this counts attempts.
test_a_sibling_is_never_cut_short_by_ignored_signals() { FIELD=4 WINDOWS=${WINDOWS:-60} survives calls; }
test_signals_arrive_once_and_in_order() { survives signals; }
test_stores_and_system_calls_stay_in_the_helper() { survives stores; }
test_reads_stay_in_the_helper() { survives reads; }
test_survives_fork_exec_and_thread_exit() { survives lives; }
# Without perf, the promise does not hold for a sibling under a storm of ignored signals: see docs/replay.md.
test_a_lone_thread_is_never_cut_short_without_perf() { survives calls-alone "$PROGRAMS/crowd" confined; }
test_signals_arrive_once_and_in_order_without_perf() { survives signals "$PROGRAMS/crowd" confined; }
test_survives_fork_exec_and_thread_exit_without_perf() { survives lives "$PROGRAMS/crowd" confined; }

state_of() { sed 's/.*) \(.\).*/\1/' "/proc/$1/stat"; }
is_stopped() { [ "$(state_of "$1")" = T ]; }
is_free() { grep -q '^TracerPid:.0$' "/proc/$1/status" && [[ $(state_of "$1") == [RS] ]]; }
# A pause is too short for polling at leisure.
is_held() {
    local look status
    for ((look = 0; look < 2000; look++)); do
        read -r status <"/proc/$1/stat"
        [[ ${status##*) } != t* ]] || return 0
    done
    return 1
}

test_job_control_works_during_a_pause() {
    "$PROGRAMS/workloads" chase 2048 100000 &
    local target=$! round
    hotmiss record --engine replay --budget 70 -o run.hms -p $target 2>/dev/null &
    for round in 1 2 3 4 5; do
        eventually is_held $target
        kill -STOP $target
        eventually is_stopped $target
        kill -CONT $target
    done
    kill $! && wait $! || true
    eventually is_free $target
}

test_a_killed_or_suspended_hotmiss_leaves_the_target_running() {
    "$PROGRAMS/fragile" signals >output &
    local target=$! round
    RANDOM=1
    for ((round = 0; round < ${KILLS:-12}; round++)); do
        hotmiss record --engine replay --budget 70 -o run.hms -p $target 2>/dev/null &
        eventually is_held $target
        sleep "0.0$((RANDOM % 2))$((RANDOM % 10))"
        if ((round % 2)); then
            kill -STOP $!
            eventually is_free $target
        fi
        kill -KILL $!
        wait $! 2>/dev/null || true
        eventually is_free $target
    done
    touch stop
    wait $target || fail "$(cat output)"
    [ "$(cat output)" = unharmed ]
}

helper_of() { pgrep -P "$(pgrep -P "$1" -x hotmiss-tracer)" -x hotmiss-helper 2>/dev/null; }
is_confined() { helper=$(helper_of "$1") && grep -q '^Seccomp:.2' "/proc/$helper/status"; }
is_gone() { [ ! -e "/proc/$1" ] || [ "$(state_of "$1")" = Z ]; }

test_the_helper_is_confined_and_ends_with_hotmiss() {
    "$PROGRAMS/workloads" chase 2048 100000 &
    hotmiss record --engine replay -o run.hms -p $! 2>/dev/null &
    eventually is_confined $!
    cp "/proc/$helper/status" status
    expect_match '^CapPrm:.0+$' status
    expect_match '^NoNewPrivs:.1' status
    expect_no_match '^Uid:.0\b' status
    kill -KILL $!
    eventually is_gone "$helper"
}

test_a_setuid_program_keeps_its_rights() {
    [ "$(id -u)" = 0 ] || skip "only root can make a setuid program"
    share_with_user crowd
    install -m 4755 "$(command -v id)" id
    [ "$(as_user ./id -u)" = 0 ] || skip "setuid is off in this folder"
    local script='for round in 1 2 3 4 5 6; do i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; ./id -u; done; exec ./id -u'
    [ "$(as_user ./hotmiss record --budget 70 -o run.hms -- sh -c "$script" | sort -u)" = 0 ]
    [ "$(./crowd confined setpriv --reuid=65534 --regid=65534 --clear-groups ./hotmiss record --budget 70 -o run.hms -- sh -c "$script" | sort -u)" = 0 ]
}

test_a_setuid_program_keeps_its_rights_when_a_stop_falls_into_its_exec() {
    [ "$(id -u)" = 0 ] || skip "only root can make a setuid program"
    share_with_user crowd fragile
    install -m 4755 fragile privileged
    as_user ./fragile execs 1 || skip "setuid is off in this folder"
    ./crowd confined setpriv --reuid=65534 --regid=65534 --clear-groups \
        ./hotmiss record --budget 70 -o run.hms -- ./fragile execs 300 >output || fail "$(cat output)"
    [ "$(cat output)" = unharmed ]
}

names_the_debugger() { hotmiss report run.hms --summary 2>/dev/null | grep -q 'debugger is attached'; }

test_a_target_under_a_debugger_still_gets_a_time_profile() {
    hotmiss record --engine replay -o run.hms -- "$PROGRAMS/fragile" traced >output &
    eventually names_the_debugger
    touch stop
    wait $!
    [ "$(cat output)" = unharmed ]
    hotmiss report run.hms --format csv >functions.csv
    expect_true "$(cell functions.csv work time) > 0"
    [ -z "$(cell functions.csv work l2-miss)" ]
}
