# Code, the flame graph, the timeline, the summary, help, and the split view.
source "$ROOT/tests/screen/helpers.sh"

cursor_line() { screen_text -e | grep -a '48;5;24m' | sed 's/\x1b\[[0-9;]*m//g'; }
cursor_is_on() { cursor_line | grep -Eq -- "$1"; }
expect_cursor() { eventually cursor_is_on "$1" || fail "the cursor is not on /$1/ but on: $(cursor_line)"; }

test_source_opens_at_the_hottest_line_and_walks_to_callers() {
    open_session before
    press Enter '1.0M[^;]* 10 +double left.*6.0M[^;]* 11 +sum \+= left'
    expect_cursor 'sum \+= left'
    screen_keys ']'
    expect_cursor 'double left'
    screen_keys '['
    expect_cursor 'sum \+= left'
    press Tab Enter '─ step in sim.*Callers[^;]*Callees[^;]*;[^;]* main [^;]* multiply'
    press BSpace '─ multiply in sim'
    press BSpace '▸ checksum'
}

test_real_code_shows_source_and_assembly() {
    hotmiss record --engine timer -o real.hms -- "$PROGRAMS/sample" large 6 >/dev/null
    screen_start 200x50 'TERM=xterm-256color hotmiss real.hms'
    screen_wait chase
    press /chase Enter Enter 'sample.c[^;]*Assembly'
    expect_match 'node = node->next' screen
    expect_match '↑ *jnz' screen
    screen_keys Home
    expect_cursor 'chase\('
    press Tab /jnz Enter '┌→.*└↑ *jnz'
    screen_keys Enter
    expect_cursor '→'
}

test_without_source_it_shows_assembly_and_takes_a_folder() {
    mkdir old new
    cp "$ROOT/tests/programs/sample.c" new/
    cp new/sample.c old/
    gcc -O2 -g -o moved "$WORK/old/sample.c"
    rm -r old
    hotmiss record --engine timer -o real.hms -- ./moved large 6 >/dev/null
    screen_start 80x24 'hotmiss real.hms'
    screen_wait chase
    press /chase Enter Enter 'source-path.*Assembly.* mov '
    press S new Enter a a 'node = node->next'
}

test_flame_graph_zooms_and_searches() {
    open_session before
    press 3 ';▏all;▏main;▏[^;]*▏step;[^;]*▏multiply'
    press e 'multiply +7.0M +70.0% of all'
    press /look Enter 'match hold 20.0%'
    press k Enter ';▏all;▏main;▏load;▏lookup +▏memcpy;'
    press BSpace BSpace '<' '<' 'Time +load.*;▏checksum {30}'
}

test_a_range_on_the_timeline_narrows_the_other_views() {
    open_session before
    press 6 'L2 miss +(▁)+(█)+(▁)+(█)+'
    press End Space PageUp PageUp Enter '\[0.5[0-9] s to 1.00 s\]'
    press 1 '; ▸ lookup[^;]*; ▸ memcpy'
    expect_no_match multiply screen
    press 7 'L2 miss +3.0M'
    press BSpace 'L2 miss +10M.*L2 MPKI +5.00.*Command +./sim'
}

test_help_lists_the_keys() {
    open_session before 200x50
    press '?' 'Up k +Move up.*q F10 +Quit'
    press '?' '▸ multiply'
}

test_events_are_searched_explained_and_picked() {
    open_session before
    press E F4 page-faults Enter Space '\[x\] page-faults.*-e page-faults'
    press Enter '┌─ page-faults'
}

open_diff() {
    fixture before after
    screen_start "$1" 'TERM=xterm-256color hotmiss diff before.hms after.hms'
    screen_wait 'q quit'
}

test_split_view_has_both_runs_and_a_verdict() {
    open_diff 80x24
    expect_screen 'A before.hms[^;]*B after.hms.*change▼'
    expect_match 'multiply .*7.0M .*│.*2.5M .*│ +-4.5M +0.36x +▼ lower' screen
    expect_match 'lookup .*2.0M .*│.*2.0M .*1.00x +noise' screen
    expect_match 'reindex .* new' screen
    expect_match 'shuffle .* vanished' screen
    press l '└─▸ step .*7.0M .*│.*2.5M '
    click ratio
    expect_screen 'ratio▼'
    press d 'verdict▼'
    press 3 '▏▼multiply'
    press 7 'L2 miss +10M +5.5M +-4.5M +0.55x +▼ lower.*The runs +Run A +Run B'
}

test_split_view_names_other_caches() {
    fixture before other-caches
    screen_start 80x24 'hotmiss diff before.hms other-caches.hms'
    expect_screen 'differ in: Target, Cache geometry.*▸ multiply[^;]* 7.0M/s[^;]* 3.5M/s'
    press 7 'What differs[^;]*;[^;]*; Cache geometry [^;]*l2=512K:8 [^;]*l2=1024K:8'
}

test_a_cut_session_says_so() {
    fixture before
    printf junk >>before.hms
    screen_start 80x24 'hotmiss before.hms'
    expect_screen 'Incomplete: before.hms is [^;]*;.*▸ multiply'
}

test_split_view_aligns_source_that_moved() {
    open_diff 160x40
    press /multiply Enter Enter 'prefetch'
    expect_match '^ +│ +11\+ +prefetch' screen
    expect_match '6.0M.* 11 +sum.*│.*1.5M.* 12 +sum' screen
}
