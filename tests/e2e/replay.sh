# What replay finds, and what it says when it cannot.

replay() { hotmiss record --engine replay --cache l1d=32K:8,l2=512K:8 "$@"; }
leader() { hotmiss report "$1" --format csv --sort "$2" | sed -n '2s/,.*//p'; }
summary_of() { hotmiss report "$1" --summary --format csv >summary.csv && cell summary.csv "$2" total; }

test_the_chase_leads_the_misses_only_with_the_large_buffer() {
    replay -o large.hms -- "$PROGRAMS/sample" large 30 >/dev/null
    replay -o small.hms -- "$PROGRAMS/sample" small 30 >/dev/null
    [ "$(leader large.hms l2-miss)" = chase ]
    [ "$(leader large.hms instructions)" = checksum ]
    expect_true "$(summary_of small.hms l2-miss) < $(summary_of large.hms l2-miss) / 10"

    hotmiss report large.hms --format csv >functions.csv
    [ "$(cell functions.csv chase 'l2-miss source')" = modelled ]
    expect_true "$(cell functions.csv simulate 'l2-miss total') >= $(cell functions.csv chase l2-miss)"
    hotmiss report large.hms --by line --format csv --top 1 >lines.csv
    [ "$(cell lines.csv chase line)" = "$(grep -n 'node = node->next' "$ROOT/tests/programs/sample.c" | cut -d: -f1)" ]
}

# Each step of a chase is one miss and three instructions, however long it takes.
test_counts_per_instruction_are_those_of_the_code() {
    replay -o chase.hms -- "$PROGRAMS/workloads" chase 2048 30 >/dev/null
    hotmiss report chase.hms --format csv >functions.csv
    local ratio="$(cell functions.csv follow instructions) / $(cell functions.csv follow l2-miss)"
    expect_true "$ratio > 2.8 && $ratio < 3.2"
    replay --cache l2=4M:16 -o roomy.hms -- "$PROGRAMS/workloads" chase 1024 60 >/dev/null
    expect_true "$(summary_of roomy.hms l2-miss) < $(summary_of roomy.hms l1d-miss) / 10"
}

test_works_for_an_ordinary_user_and_attached() {
    share_with_user workloads
    as_user ./hotmiss doctor >doctor || true
    as_user sh -c './workloads chase 2048 100000 & ./hotmiss record --engine replay --budget 30 -d 1 -o user.hms -p $!; status=$?; kill $!; exit $status' ||
        skip "ordinary users may not attach here"
    [ "$(leader user.hms l2-miss)" = follow ]
}

test_works_where_perf_event_open_is_refused() {
    "$PROGRAMS/crowd" confined hotmiss record -o ptrace.hms -- "$PROGRAMS/sample" large 40 >/dev/null
    [ "$(leader ptrace.hms l2-miss)" = chase ]
    hotmiss report ptrace.hms --format csv >functions.csv
    expect_true "$(cell functions.csv main 'time total') > 0.9 * $(summary_of ptrace.hms time)"
    expect_true "$(cell functions.csv chase l2-miss) > 0"
}

test_chains_windows_across_frequent_system_calls() {
    replay -o copy.hms -- dd if=/dev/zero of=/dev/null bs=256 conv=swab count=2000000 status=none
    expect_true "$(summary_of copy.hms instructions) > 0"
}

flagged_lines() { hotmiss report "$1" --conflicts --format csv | awk -F, '$6 == "yes" { print $1 ":" $4 ":" $5 }'; }
inner_stay() { hotmiss report "$1" --by line --format csv >lines.csv && cell lines.csv multiply l2-stay; }

test_flags_the_matrix_product_only_at_a_power_of_two() {
    local size line
    line=$(grep -n 'the inner loop' "$ROOT/tests/programs/workloads.c" | cut -d: -f1)
    replay -o 1024.hms -- "$PROGRAMS/workloads" matrix 1024 60 >/dev/null
    [ "$(flagged_lines 1024.hms)" = "multiply:$line:L2" ]
    hotmiss report 1024.hms --conflicts >conflicts
    expect_match 'by 64 bytes' conflicts
    expect_match 'Objects +[^ ].* evicts [^ ]' conflicts
    for size in "matrix 1008" "matrix 1040" "padded-matrix 1024"; do
        replay -o other.hms -- "$PROGRAMS/workloads" $size 800 >/dev/null
        [ -z "$(flagged_lines other.hms)" ]
        expect_true "$(inner_stay other.hms) > 5 * $(inner_stay 1024.hms)"
    done
}

test_flags_other_shapes_but_not_streams_or_random_access() {
    replay -o transpose.hms -- "$PROGRAMS/workloads" transpose 512 200 >/dev/null
    flagged_lines transpose.hms | grep -q '^flip:'
    replay -o arrays.hms -- "$PROGRAMS/workloads" arrays 64 400 >/dev/null
    flagged_lines arrays.hms | grep -q '^add_arrays:.*:L1D'
    flagged_lines arrays.hms >flagged
    expect_no_match L2 flagged
    replay -o plain.hms -- "$PROGRAMS/workloads" phases 2048 40 >/dev/null
    [ -z "$(flagged_lines plain.hms)" ]
}

# Such a window touches only a small part of the lines that the cache holds.
test_a_few_short_windows_in_a_large_buffer_already_miss() {
    replay --cache l2=8M:16 --budget 8 -o chase.hms -- "$PROGRAMS/workloads" chase 65536 10 >/dev/null
    hotmiss report chase.hms --format csv >functions.csv
    expect_true "$(cell functions.csv follow l2-miss) > 0.3 * $(cell functions.csv follow l1d-miss)"
}
