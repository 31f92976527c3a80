# Session files: what survives, what is refused, and how they add up.
STACKS=$ROOT/tests/fuzz/seeds/folded/stacks

total_of() {
    hotmiss report "${@:2}" --summary --format csv >summary
    cell summary "$1" total
}

test_merging_adds_up_and_keeps_the_old_file() {
    hotmiss merge "$STACKS" "$STACKS" -o two.hms
    hotmiss merge two.hms "$STACKS" two.hms -o two.hms
    [ "$(total_of count two.hms)" = $((5 * 146)) ]
    [ "$(total_of count two.hms.old)" = $((2 * 146)) ]
    [ "$(stat -c %a two.hms)" = 600 ]
    [ "$(hotmiss merge two.hms -o - | total_of count -)" = $((5 * 146)) ]
    expect_status 2 hotmiss merge two.hms
}

test_a_newer_version_is_refused_by_name() {
    hotmiss merge "$STACKS" -o run.hms
    printf '\7' | dd of=run.hms bs=1 seek=16 conv=notrunc status=none
    expect_status 125 hotmiss report run.hms
    expect_match 'run.hms is a session of format version 7.*newer hotmiss' stderr
}

has_samples() { hotmiss report run.hms --format csv 2>/dev/null | grep -q '^chase,'; }

# Leaves the recorder as the latest job, and its target's pid in a file.
start_recording() {
    hotmiss record --engine timer -o run.hms -- sh -c 'echo $$ >pid && exec "$0" large 400' "$PROGRAMS/sample" \
        >/dev/null 2> >(cat >problem) &
    eventually has_samples
}

test_a_killed_recorder_leaves_a_session() {
    start_recording
    kill -KILL $! "$(cat pid)"
    expect_status 0 hotmiss report run.hms
    expect_match chase stdout
    expect_match 'run.hms is cut short' stderr
}

test_a_full_disk_gives_an_error_and_a_valid_file() {
    start_recording
    local recorder=$!
    prlimit --pid $recorder --fsize=$(($(stat -c %s run.hms) + 20))
    kill "$(cat pid)"
    wait $recorder || true
    eventually grep -q 'cannot write run.hms: File too large; make room' problem
    expect_status 0 hotmiss report run.hms
    expect_match chase stdout
    expect_no_match damaged stderr
}

test_what_cannot_be_written_whole_is_removed() {
    echo earlier >out
    expect_status 125 prlimit --fsize=200 hotmiss merge "$ROOT/tests/data/version-1.hms" -o out
    expect_match 'cannot write out: File too large' stderr
    [ ! -e out ]
    expect_status 125 prlimit --fsize=200 hotmiss export "$STACKS" --format html -o out
    [ ! -e out ]
    expect_match earlier out.old
}

test_a_stream_that_leads_to_a_file_is_written_to_and_not_renamed() {
    echo earlier >out
    hotmiss export "$STACKS" --format folded -o /dev/fd/3 3>>out
    { echo earlier && hotmiss export "$STACKS" --format folded; } | diff - out
}

test_a_run_that_cannot_be_kept_says_so() {
    XDG_STATE_HOME=/dev/null/state expect_status 0 hotmiss --engine timer -- true
    expect_match 'this run will not be kept: cannot create' stderr
}

# Never record this file again: it stands for the sessions that people have kept.
test_a_session_of_version_1_opens() {
    local file=$ROOT/tests/data/version-1.hms
    expect_status 0 hotmiss report "$file" --format csv
    expect_no_match . stderr
    expect_true "$(cell stdout chase l2-miss) > 1e6 && $(cell stdout checksum l2-miss) < 1e4"
    [ "$(total_of time "$file")" = 1805805804 ]
    hotmiss report "$file" --by line --format csv >lines
    expect_match '^chase,sample,.*/sample.c,40,505505505,' lines
    hotmiss report "$file" --by object --format csv >objects
    expect_match '^main:74,' objects
    hotmiss export "$file" --format html --with-source >page
    expect_match 'node = node->next' page
}
