# The table of a saved session, driven with keys and the mouse.
source "$ROOT/tests/screen/helpers.sh"

test_opens_sorted_by_l2_misses() {
    open_session before 80x16
    diff - <(tail -n +3 screen | head -n 7) <<'END'
 1 Functions  2 Calls  3 Flame  4 Objects  5 Conflicts  6 Timeline  7 Summary
   Function              Module       Time   Instr  L2 miss▼         ±  L2 MPKI
 ▸ multiply              sim         300ms    600M     7.0M ████▎   2%     11.7!
 ▸ lookup                sim        90.0ms    180M     2.0M █▎      4%     11.1!
 ▸ memcpy                libc.so.6  8.00ms     16M     690k ▍       7%     43.1!
 ▸ shuffle               sim        2.00ms    4.0M     300k ▏      11%        -
 ▸ checksum              sim         600ms    1.2G      10k        69%    0.008
END
    expect_match 'hotmiss +./sim +pid 4127 +exited with status 0' screen
}

test_mere_callers_show_only_when_asked_for() {
    open_session before
    expect_screen '▸ checksum[^;]*;;.*t adds 3 callers'
    press /main "matches 'main'; t also shows"
    press Enter t '▸ main[^;]* 10M'
    press t F4 main Enter l '▾ main +sim +0 |· main +sim +0 '
}

test_sorts_by_keys_menu_and_clicks() {
    open_session before
    press '<' '<' 'Time▼[^;]*; ▸ checksum'
    press '<' 'Function▲[^;]*; ▸ checksum[^;]*; ▸ lookup'
    press I 'Function▼[^;]*; ▸ shuffle'
    press s End Enter 'L2 MPKI▼[^;]*; ▸ memcpy'
    click Instr
    expect_screen 'Instr▼[^;]*; ▸ checksum'
    click Instr▼
    expect_screen 'Instr▲[^;]*; ▸ shuffle'
    click Module
    expect_screen 'Module▲[^;]*; ▸ memcpy'
    click '7 Summary'
    expect_screen 'Totals'
}

test_units_and_totals() {
    open_session before
    press % 'multiply +sim +30.0% +30.0% +70.0%'
    press % 'multiply +sim +300ms/s +600M/s +7.0M/s'
    press % t 'Function, total[^;]*; ▸ main +sim +1.00s +2.0G +10M'
}

test_columns_are_chosen_moved_added_and_explained() {
    open_session before
    press x 'missed the L2 cache.*Measured'
    press Escape '; ▸ checksum'
    press C Space j '>' q 'Module +L2 miss▼ +± +Instr +L2 MPKI'
    press m 'twice=2*l2-mis' Enter 'l2-mis.*NAME=FORMULA: twice=2\*l2-mis'
    press s Enter 'twice▼[^;]*; ▸ multiply[^;]* 14(.0)?M'
}

test_rows_expand_to_callers_and_callees() {
    open_session before
    press j l '▾ lookup[^;]*; ├─▸ step[^;]* 1.5M[^;]*; └─▸ load[^;]* 500k'
    press h '▸ lookup[^;]*; ▸ memcpy'
    press e '├─▾ step[^;]*; │ · main[^;]* 1.5M'
    press - t /main Enter c '▾ main[^;]* 10M[^;]*; ├─▸ step[^;]* 8.5M[^;]*; ├─▸ load[^;]* 1.2M'
    press 2 '▾ main[^;]*; ├─▾ step[^;]*; │ ├─· multiply'
}

test_search_filter_and_focus() {
    open_session before
    press /l Enter n n 'memcpy in libc.so.6 [^;]* 3/5'
    press N 'lookup in sim [^;]* 2/5'
    press / nothing 'Nothing here matches'
    press C-u Enter F4 LO Enter '\[filter LO\].*; ▸ lookup[^;]*; ▸ load[^;]*;;'
    press j F '\[under load\].*; ▸ lookup[^;]* 500k'
    press Escape '▸ memcpy[^;]* 690k[^;]*; ▸ lookup'
    press Escape '▸ multiply'
    press g /thread Enter Enter 'Thread[^;]*; ▸ sim[^;]* 7.0M[^;]*; ▸ worker[^;]* 3.0M'
    press j F g Home Enter '\[thread worker.*Function[^;]*; ▸ lookup'
    press u '▸ multiply'
}

test_nested_groups_and_objects() {
    open_session before 80x24 '--by task,function'
    press l l l 'Task → Function[^;]*; ▾ physics[^;]*; └─▾ multiply[^;]*;[^;]* step'
    press 4 Enter 'Size Pattern +Fits L2[^;]*; ▾ matrix_b +8.0 MiB [^;]* 7.0M[^;]*; └─▸ multiply[^;]*; ▸ slots'
    press j Enter 'sum \+= left'
    press BSpace b '└─▾ multiply[^;]*; +▸ matrix_b'
    press 1 g Home Enter j b '▾ lookup[^;]*; └─▸ slots'
}

test_wrong_choices_are_refused_before_the_screen_opens() {
    fixture before
    screen_start 200x10 'hotmiss before.hms --sort l9-miss; hotmiss before.hms --by colour'
    expect_screen 'hotmiss: [^;]*l9-miss.*hotmiss: [^;]*colour.*\[exit 2\]'
}

test_any_keys_at_any_size_leave_it_running() {
    fixture varied before
    local keys=(Up Down Left Right PageUp PageDown Home End Enter Enter Enter BSpace Tab BTab Space 1 1 2 3 4 5 6 7
        '<' '>' s d I x C % t g c b e - n N F u a ']' '[' r '?') sizes=(40x8 41x9 57x13 80x24 200x50 3x2)
    hotmiss report varied.hms --summary >summary
    expect_no_match Damage summary
    RANDOM=1
    hotmiss record -o real.hms -- "$PROGRAMS/sample" large 4 >/dev/null
    screen_start 80x24 'hotmiss varied.hms && hotmiss real.hms && hotmiss diff before.hms varied.hms'
    for program in 'hotmiss +./sim' 'hotmiss .*large 4' ' A +./sim'; do
        screen_wait "$program"
        for size in "${sizes[@]}" 80x24; do
            local some=()
            for _ in {1..50}; do some+=("${keys[RANDOM % ${#keys[@]}]}"); done
            screen_tmux resize-window -x "${size%x*}" -y "${size#*x}" \; send-keys -- "${some[@]}"
        done
        screen_keys 1 q
    done
    screen_wait '\[exit 0\]'
}
