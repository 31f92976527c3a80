# Stacks without frame pointers reach the root, or say that they do not.
source "$ROOT/tests/support/stacks.sh"

test_large_array_in_a_middle_frame() {
    record_until 'seen "main;large_frame"' --engine timer -- "$PROGRAMS/stacks" array
    expect_share 99 100 '^_start;.*;main;large_frame;until_stopped;leaf' ';leaf$'
}

test_callers_that_alternate_beyond_the_copy_are_not_guessed() {
    profile "$PROGRAMS/stacks" alternating
    expect_share 50 100 '^\[truncated\];large_frame;' '_leaf'
    expect_share 0 15 'left;large_frame;right_leaf|right;large_frame;left_leaf' '_leaf'
}

test_recursion_500_deep_counts_once() {
    record_until 'seen "main;recurse"' --engine timer -- "$PROGRAMS/stacks" recursion
    expect_share 99 100 '^_start;.*;main;recurse;' ';leaf$'
    [ "$(grep -m 1 '^_start.*;leaf ' folded | grep -o 'recurse;' | wc -l)" = 500 ]
    hotmiss report run.hms --format csv >table
    expect_true "$(cell table recurse 'time total') <= $(cell table main 'time total') * 1.01"
}

test_signal_handler() {
    profile "$PROGRAMS/stacks" signal
    expect_share 100 100 '^_start;.*;main;interrupted;.*raise;.*;handler;leaf' ';leaf'
}

test_vdso() {
    profile "$PROGRAMS/stacks" vdso
    expect_share 99 100 '^_start;' 'clock_gettime'
    hotmiss report run.hms --by module --format csv >table
    expect_true "$(cell table '[vdso]' time) > 10e6"
    expect_no_match 'read_clock;.*\[unknown\]' folded
}

test_plt_stubs_of_each_linker() {
    for flags in '-fuse-ld=bfd' '-fuse-ld=bfd -fcf-protection -Wl,-z,ibtplt' '-fuse-ld=lld'; do
        # shellcheck disable=SC2086
        gcc -O2 -D_GNU_SOURCE $flags -o stacks "$ROOT/tests/programs/stacks.c"
        hotmiss record --engine timer -e page-faults -c 50 -o run.hms -- ./stacks plt
        fold_stacks page-faults
        expect_share 100 100 '^_start;.*;main;call_library;pthread_testcancel@plt' 'testcancel@plt'
    done
}

test_debug_frame_alone() {
    for flags in -gz=none -gz=zlib -Wa,--gdwarf-cie-version=4; do
        build work -g -fno-asynchronous-unwind-tables "$flags"
        readelf -S work | grep -q debug_frame
        profile ./work
        expect_share 100 100 '^_start;.*;main;middle;hot' ';hot'
    done
}

test_code_without_any_tables_is_truncated_visibly() {
    build work -fno-asynchronous-unwind-tables
    profile ./work
    expect_share 100 100 '^\[truncated\];middle;hot' ';hot'
    build work -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
    profile ./work
    expect_share 100 100 '^_start;.*;main;middle;hot' ';hot'
}

test_ordinary_user_gets_whole_stacks() {
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "ordinary users may not sample here"
    share_with_user stacks
    as_user ./hotmiss record --engine timer -o run.hms -- ./stacks recursion &
    eventually seen 'main;recurse' || true
    touch stop
    wait $!
    fold_stacks
    expect_share 99 100 '^_start;.*;main;recurse;' ';leaf$'
}

test_kernel_frames_sit_on_user_frames() {
    [ "$(id -u)" = 0 ] && grep -q '^ffff' /proc/kallsyms || skip "the kernel is hidden"
    profile dd if=/dev/zero of=/dev/null bs=1M count=3000 status=none
    expect_share 50 100 ';(__libc_start_main|__libc_start_call_main);.*read;.*;vfs_read'
}

test_200_threads() {
    profile "$PROGRAMS/stacks" threads
    expect_share 99 100 'clone3?;start_thread;worker;leaf' ';leaf'
    hotmiss report run.hms --by thread --format csv >table
    # At about four samples each, chance leaves a few threads without any.
    expect_true "$(grep -c '^worker' table) >= 160"
}

test_200_short_lived_children() {
    profile "$PROGRAMS/stacks" children 5
    expect_share 100 100 '^_start;.*;main;(start_children;)?leaf' ';leaf'
    expect_share 50 100 ';leaf'
    expect_share 0 1 'unknown'
}
