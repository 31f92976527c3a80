# Live runs, and the picker that leads to them.
source "$ROOT/tests/screen/helpers.sh"

test_live_table_is_sorted_by_modelled_misses() {
    screen_start 80x24 "hotmiss -- $PROGRAMS/sample large 9999"
    expect_screen 'live 0:[^;]*~ is modelled.*covered [0-9]+%.*L2 miss▼[^;]*; ▸ chase'
    press q '\[exit 0\]'
}

# Two phases, of which the second starts when the test says so.
start_phases() {
    screen_start 100x30 "hotmiss --engine timer --by process -- sh -c \
        '$PROGRAMS/sample small 8; echo first done; read line; head -c 99M /dev/zero | sha1sum; echo got \$line; sha1sum /dev/zero'"
    expect_screen '▸ sample.*Output[^;]*;[^;]*; first done'
}

test_cursor_keeps_its_row_while_rows_change_places() {
    start_phases
    press Home i hello Enter 'got hello'
    expect_screen 'Process[^;]*; ▸ sha1sum.*; sample[^;]* [2-9]/'
}

test_freeze_count_afresh_and_save() {
    start_phases
    press f i go Enter 'frozen.*got go'
    expect_no_match '▸ sha1sum' screen
    press w no/such/folder Enter 'no/such/folder.*Save the session as'
    press C-u kept.hms Enter 'Saved as kept.hms'
    press z 'since [0-9.]+ s.*▸ sha1sum'
    expect_no_match '▸ sample' screen
    press BSpace r 'last 5 s.*▸ sha1sum'
    hotmiss report kept.hms >report
    expect_match checksum report
}

test_output_goes_to_its_pane_or_where_it_was_redirected() {
    screen_start 80x24 "hotmiss --engine timer -- sh -c 'seq 30000 >&2; printf \"old\\rnew\" >&2; cat; exit 3' <<<data >out"
    expect_screen 'exited with status 3.*Output[^;]*;.* 30000; new;'
    press o Home 'without its oldest lines[^;]*; 20002;'
    press o O 'Function .*Module'
    expect_gone '; 30000;'
    [ "$(cat out)" = data ]
}

test_live_against_a_baseline() {
    fixture before
    screen_start 100x24 "hotmiss --engine timer --baseline before.hms -- $PROGRAMS/sample large 9999"
    expect_screen ' A +./sim.*; B [^;]*live.*▸ chase[^;]* 0/s[^;]*│[^;]*s/s[^;]* new'
}

test_picker_opens_a_process_and_then_its_session() {
    cp "$PROGRAMS/sample" "picked$$"
    "./picked$$" small 99999 &
    screen_start 80x24 'hotmiss --engine timer; hotmiss'
    screen_wait 'Pick a process'
    press F4 "./picked$$ small" Enter "Running process[^;]*; +$! [^;]*;;"
    press Enter "pid $! +live.*checksum"
    press q "Recent session[^;]*;[^;]*picked$$"
    press Tab Enter '▸ checksum'
    kill -0 $!
}

test_a_process_is_picked_for_replay() {
    screen_start 80x24 "$BUILD/tests/screen/fixture odd --live >picked"
    screen_wait 'p replay'
    press p 'Process[^;]*; ▸ odd.*press p again'
    press p 'Replaying process 1;'
    press q '\[exit 0\]'
    [ "$(cat picked)" = 1 ]
}

test_a_slow_answer_says_so_and_does_not_hold_up_the_end() {
    screen_start 80x24 "$BUILD/tests/screen/fixture odd --live >picked"
    screen_wait 'p replay'
    touch stall
    press p p ' Working\.\.\.[^;]*;$'
    rm stall
    expect_screen ' Replaying process 1;$'
    touch stall
    press p Working
    press C-c '\[exit 0\]'
    expect_terminal_restored
}

# The terminal's other end stops reading, as when a network goes down without a word.
test_a_stalled_terminal_blocks_neither_the_command_nor_the_end() {
    mkfifo go
    screen_start 200x50 "sh -c 'echo \$\$ >pid; exec hotmiss --engine timer -- sh -c \"read x <go; seq 300000; touch done\"'"
    screen_wait 'q quit'
    press "?" "Move up"
    local server
    server=$(screen_tmux display -p '#{pid}')
    kill -STOP "$server"
    for _ in {1..80}; do kill -WINCH "$(cat pid)" && sleep 0.002; done
    echo >go
    eventually [ -e done ] && kill "$(cat pid)" && eventually is_gone "$(cat pid)" && touch ended
    kill -CONT "$server"
    [ -e ended ]
}

test_conflicts_show_with_their_remedy_live_and_in_a_diff() {
    screen_start 80x24 "hotmiss --cache l1d=32K:8,l2=512K:8 -- $PROGRAMS/workloads matrix 1024 99999"
    screen_wait 'q quit'
    press 5 '; ! workloads.c:[0-9]+ multiply[^;]* 8192;.*Remedy[^;]*8192 bytes.*Per set'
    press Enter '─ multiply.*sum \+= '
    press w matrix.hms Enter 'Saved'
    press q '\[exit 0\]'
    fixture before
    screen_start 80x24 'hotmiss diff matrix.hms before.hms'
    screen_wait 'q quit'
    press 5 'A: [0-9]+ harmful conflict[^;]*B: Not replayed.*; ! A workloads.c'
}
