# Other tools' files: small ones with known figures, and fresh ones from the tools themselves.
SEEDS=$ROOT/tests/fuzz/seeds

# expect_cell FILE ROW COLUMN VALUE [OPTION...]
expect_cell() {
    hotmiss report "$1" --format csv "${@:5}" >table
    [ "$(cell table "$2" "$3")" = "$4" ] || fail "$2, $3 is not $4 in: $(cat table)"
}

test_callgrind_keeps_self_costs_totals_and_callers() {
    local file=$SEEDS/callgrind/calls
    expect_cell "$file" scan Ir 600
    expect_cell "$file" scan 'l2-miss total' 95
    expect_cell "$file" main 'Ir total' 1035
    expect_cell "$file" libc.so.6 l2-miss 120 --by module
    hotmiss report "$file" --by line --format csv >lines
    expect_match '^scan,sim,scan.h,7,100,' lines
    hotmiss export "$file" --format folded --event l2-miss | sort >stacks
    printf '%s\n' 'main;fill;copy 30' 'main;scan 5' 'main;scan;copy 90' | diff - stacks
}

test_cachegrind_sums_a_function_over_its_files() {
    expect_cell "$SEEDS/callgrind/cachegrind" scan D1mr 22
    expect_cell "$SEEDS/callgrind/cachegrind" '???' Ir 9
}

test_a_fresh_callgrind_file_agrees_with_callgrind_annotate() {
    valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --callgrind-out-file=out /bin/true
    callgrind_annotate --inclusive=yes out | tr -d , >theirs
    expect_cell out Ir total "$(awk '/PROGRAM TOTALS/ { print $1 }' theirs)" --summary
    expect_cell out _dl_start 'Ir total' "$(awk '/:_dl_start \[/ { print $1; exit }' theirs)"
}

test_an_event_with_negative_costs_is_left_out() {
    printf '%s\n' 'events: Time Memory Files' fn=fill '1 30 800 1' fn=drop '5 4 -800 -1' >php
    expect_cell php drop Time 4 2>stderr
    expect_match 'left out Memory.*left out Files' stderr
    expect_no_match Memory table
}

test_folded_stacks() {
    local file=$SEEDS/folded/stacks
    expect_cell "$file" count total 146 --summary
    expect_cell "$file" copy count 120
    expect_cell "$file" walk 'count total' 10
    expect_cell "$file" 'scan (sim.py:12)' 'count total' 7
    printf 'a;b 1.5e+06\na;c 2\n' >large
    expect_cell large a 'count total' 1500002
}

test_vtune() {
    expect_cell "$SEEDS/vtune/functions" scan L2_RQSTS.MISS:cmask=1 1203
    expect_cell "$SEEDS/vtune/functions" sim INST_RETIRED.ANY 6234667 --by module
    printf 'Function,%s:A,%s:B\nscan,,5\n' 'Hardware Event Count'{,} >gaps
    expect_cell gaps scan B 5 2>stderr
    expect_match 'some counts are empty' stderr
}

test_text_reads_the_same_however_it_was_saved() {
    local file variant
    for file in "$SEEDS"/{callgrind/calls,folded/stacks,vtune/functions}; do
        hotmiss report "$file" --format csv >clean
        sed 's/$/\r/' "$file" >crlf
        tr '\n' '\r' <"$file" >cr
        sed '1s/^/\xef\xbb\xbf/' "$file" >marked
        sed 's/$/  \n/' "$file" >spaced
        sed '1i Profile of Tuesday\n' "$file" >titled
        for variant in crlf cr marked spaced titled; do
            hotmiss report $variant --format csv | diff clean - || fail "$file, $variant"
        done
        hotmiss report - --format csv < <(cat "$file") | diff clean -
    done
    printf '"FUNCTION";"HARDWARE EVENT COUNT:A"\nscan;1.234.567\n;\nfill;"1,5E+03"\nTotal;1236067\n' >sheet
    expect_cell sheet A total 1236067 --summary
    printf 'Core,%s:A,%s:B\n0,1234567,5\n1,1,5\nTotal,1.23457E+06,\n' 'Hardware Event Count'{,} >rounded
    expect_cell rounded A total 1234568 --summary
    tr ';' ^ <sheet >carets
    expect_cell carets A total 1236067 --summary
}

# perf_record FILE OPTION...
perf_record() {
    perf record -q -N -e cpu-clock:u -o "$@" -- "$PROGRAMS/sample" large 4 >"$1.out" ||
        skip "perf cannot record here"
}

test_a_fresh_perf_file_is_named_and_unwound() {
    perf_record plain --call-graph dwarf
    expect_cell plain cpu-clock:u samples "$(perf script -i plain -G -F period | wc -l)" --summary
    hotmiss export plain --format folded >stacks
    expect_match ';main;(.*;)?chase [0-9]+$' stacks
}

test_a_rebuilt_program_gives_no_names_to_an_old_perf_file() {
    cp "$PROGRAMS/sample" .
    PROGRAMS=. perf_record old
    hotmiss report old --format csv >table
    expect_match '^chase,sample,' table
    echo 'int main(void) { return 0; }' | cc -x c -o sample -
    hotmiss report old --format csv >table
    expect_match '^\[unknown\],sample,' table
    expect_no_match '^(chase|main),' table
}

test_a_perf_folder_of_several_files() {
    perf record -q -N -e cpu-clock:u --threads -z -g -o folder -- \
        sh -c '"$0" large 2 & "$0" large 2; wait' "$PROGRAMS/sample" >/dev/null || skip "perf cannot record here"
    expect_cell folder cpu-clock:u samples "$(perf script -i folder -G -F period | wc -l)" --summary
    hotmiss report folder --by loop --format csv >loops
    expect_match 'checksum' loops
    expect_status 125 hotmiss report folder/data
    expect_match 'name the folder' stderr
}

test_the_totals_of_perf_stat_are_not_shown_as_zeros() {
    perf stat record -e task-clock -o totals -- true 2>/dev/null || skip "perf cannot count here"
    expect_status 125 hotmiss report totals
    expect_match 'no samples' stderr
}

test_a_compressed_perf_pipe() {
    perf_record - -z
    expect_cell ./-.out cpu-clock:u samples "$(perf script -i - -F period <-.out | wc -l)" --summary
}

test_bad_files_are_named_with_their_cause() {
    refused() { expect_status 125 hotmiss report "$1" && expect_match "$2" stderr; }
    refused missing 'missing: No such file'
    refused . 'is a folder'
    : >empty
    refused empty 'empty is empty'
    refused "$HOTMISS" 'is not a recording'
    refused "$ROOT/LICENSE" 'is not a recording'
    sed 's/^0x2000 20 30/0x2000 20 3x/' "$SEEDS/callgrind/calls" >typo
    refused typo "typo, line 23: '3x' is no cost"
    sed 's/98000/many/' "$SEEDS/vtune/functions" >words
    refused words "line 4: 'many' under L2_RQSTS"
    printf 'Function  %s:A (K)  %s:B (K)\nscan  1,200  3\n' 'Hardware Event Count'{,} >aligned
    refused aligned "write it with '-format csv'"
    gzip <"$SEEDS/folded/stacks" >packed
    refused packed 'is compressed'
    { seq -s ';' 20000 | tr '\n' ' ' && echo 1; } >deep
    refused deep 'more than 16384 frames deep'
    head -n 30 "$SEEDS/callgrind/calls" >cut
    expect_status 0 hotmiss report cut
    expect_match 'cut is cut short' stderr
}

test_a_call_graph_that_explodes_is_refused_within_a_memory_cap() {
    awk 'BEGIN {
        print "events: Ir"
        for (i = 0; i < 4000; i++) print "fn=caller" i "\ncfn=link0\ncalls=1 0\n1 1"
        for (i = 0; i < 4000; i++) print "fn=link" i "\ncfn=link" i + 1 "\ncalls=1 0\n1 4000"
        print "fn=link4000\n1 4000"
    }' >comb
    expect_status 125 prlimit --as=$((600 << 20)) hotmiss report comb
    expect_match 'paths for each cost, which is the limit' stderr
}

test_endless_and_lopsided_input_within_caps_on_memory_and_time() {
    capped() { expect_status "$1" prlimit --as=$((600 << 20)) --cpu=10 hotmiss report "$2" --top 1 --columns e0; }
    capped 125 /dev/zero
    expect_match 'is not a recording' stderr
    { echo 'Function,Hardware Event Count:e0' && head -c 20M /dev/zero | tr '\0' ,; } >commas
    capped 125 commas
    expect_match 'line 2: there are more than 16384 fields' stderr
    printf 'Function,Hardware Event Count:e0\na,1\n"b,2\nc,3\n' >quote
    capped 125 quote
    expect_match 'line 3: a quotation mark is never closed' stderr
    { echo events: e{0..3999} && echo fn=wide && echo 1 $(seq 4000) && seq -f $'fn=f%g\n1 1' 5000; } >wide
    capped 0 wide
    { echo events: e{0..3999} && seq -f $'thread: %g\nfn=f\n1 1' 30000; } >threads
    capped 0 threads
}
