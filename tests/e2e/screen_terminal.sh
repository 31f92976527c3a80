# Terminals as they really are, and themes.
source "$ROOT/tests/screen/helpers.sh"

test_resizing_down_to_nothing_and_back() {
    open_session before
    screen_tmux resize-window -x 30 -y 5
    expect_screen 'Too small'
    screen_tmux resize-window -x 1 -y 1 \; resize-window -x 40 -y 8
    expect_screen '▸ multiply +7.0M'
    screen_tmux resize-window -x 200 -y 50
    expect_screen '▸ multiply {25,}sim[^;]* 70.0%'
}

test_ascii_without_utf8() {
    fixture odd
    screen_start 80x24 'read -r; LC_ALL=C hotmiss odd.hms'
    record_raw
    press Enter 'L2 missv[^;]*;[^;]*; \+ \?\?\?\? +sim[^;]*300k #'
    press l '`-\+ main'
    screen_keys Enter 2 3 4 5 6 7 '?' g q q
    screen_wait '\[exit 0\]'
    eventually grep -q 'exit 0' raw
    ! LC_ALL=C grep -qP '[\x80-\xff]' raw || fail "bytes beyond ASCII were written"
}

test_utf8_locale_that_the_host_lacks() {
    fixture before
    screen_start 80x24 'env LC_ALL=xx_YY.UTF-8 hotmiss before.hms'
    screen_wait '▸ multiply'
}

test_wide_characters_keep_the_columns_straight() {
    open_session odd
    expect_match '▸ 計算する {14}sim' screen
    expect_match '▸ plain {17}sim' screen
    sed -n 's/ 20M .*//p' screen | while IFS= read -r start; do wc -L <<<"$start"; done | uniq -c >widths
    expect_match '^ +5 ' widths
}

test_control_characters_never_reach_the_terminal() {
    fixture odd
    screen_start 80x24 "read -r; hotmiss odd.hms; hotmiss --engine timer -- printf 'a\033]2;OWNED\a\033[31mb\302\2332Jc\n'"
    record_raw
    press Enter 'evil�\]2��name'
    press Enter 'int x; /\* �\]2;OWNED� �2J �'
    press 3 '▏evil�'
    press g /thread Enter Enter 't�\]2;OWNED�'
    press q 'Output[^;]*; ab�2Jc'
    press q '\[exit 0\]'
    eventually grep -q 'exit 0' raw
    ! LC_ALL=C grep -qP '\x1b\]|\x07|\xc2\x9b|\xff' raw || fail "a control character was written"
}

# colours_of SETTINGS: leaves the screen with its colours in the file colours.
colours_of() {
    screen_start 80x24 "env $1 hotmiss before.hms"
    screen_wait '▸ multiply'
    screen_text -e >colours
}

test_eight_colours_none_and_unknown_terminals() {
    fixture before
    colours_of TERM=xterm
    expect_match '\[46m' colours
    expect_no_match '8;5;' colours
    for plain in TERM=vt100 'TERM=xterm-256color NO_COLOR=1'; do
        colours_of "$plain"
        expect_no_match '[[;][34][0-8][;m]' colours
        expect_match '[[;]7m.*multiply' colours
    done
    colours_of TERM=xterm-not-known-here
    expect_match '48;5;24m' colours
    screen_start 120x5 'TERM=dumb hotmiss before.hms'
    expect_screen 'dumb cannot move its cursor.*\[exit 125\]'
}

test_themes_built_in_and_the_users_own() {
    fixture before
    colours_of 'TERM=xterm-256color HOTMISS_THEME=light'
    expect_match '48;5;153m' colours
    mkdir -p "$HOME/.config/hotmiss/themes"
    printf 'inherit = dark\r\nCursor = on 53\r\n' >"$HOME/.config/hotmiss/themes/default.theme"
    colours_of TERM=xterm-256color
    expect_match '48;5;53m' colours
    echo 'hot = purpel' >"$HOME/.config/hotmiss/themes/default.theme"
    screen_start 200x5 'hotmiss -- touch launched'
    expect_screen "themes/default.theme: hot: 'purpel' is no colour.*\[exit 125\]"
    [ ! -e launched ]
}

test_every_exit_restores_the_terminal() {
    fixture before
    screen_start 80x24 'ulimit -c 0; stty -g >modes; for _ in {1..6}; do
        sh -c "echo \$\$ >pid; exec hotmiss before.hms"
        echo "$? $(stty -g | cmp - modes && echo same)" >>endings; read -r; done'
    for signal in q TERM INT HUP SEGV ABRT; do
        expect_terminal_taken
        if [ $signal = q ]; then screen_keys q; else kill -$signal "$(cat pid)"; fi
        expect_terminal_restored
        eventually is_gone "$(cat pid)"
        screen_keys Enter
    done
    screen_wait '\[exit'
    [ "$(xargs <endings)" = '0 same 0 same 0 same 0 same 139 same 134 same' ] || fail "$(cat endings)"
}

test_suspend_and_resume() {
    fixture before
    screen_start 80x24 "PS1='prompt>' bash --norc -i"
    press 'hotmiss before.hms' Enter '▸ multiply'
    press C-z 'Stopped.*prompt>'
    expect_terminal_restored
    screen_tmux resize-window -x 120 -y 30
    press fg Enter '▸ multiply[^;]* 70.0%'
    expect_terminal_taken
    press Down Right '▾ lookup'
    press C-z 'Stopped.*Stopped'
    press bg Enter 'jobs' Enter 'Running'
    expect_terminal_restored
    press fg Enter '▾ lookup'
    press C-z 'Running.*Stopped'
    press 'kill %1; while kill -0 $! 2>/dev/null; do sleep 0.02; done; echo gone$?' Enter 'gone0'
    expect_terminal_restored
}

test_unknown_keys_do_nothing() {
    open_session before
    screen_keys -l $'\e[7;3~j'
    expect_screen 'lookup in sim [^;]* 2/5'
}

# The session's leader ignores the hangup or not, and so hotmiss gets no signal or gets one.
drop_connection() {
    screen_start 80x24 "$1 sh -c 'echo \$\$ >pid; exec hotmiss --engine timer -- $PROGRAMS/sample small 9999'"
    screen_wait checksum
    screen_tmux kill-server
    eventually is_gone "$(cat pid)"
    hotmiss report "$(find "$HOME/.local/state" -name '*.hms')" >report 2>warnings
    expect_match checksum report
    [ ! -s warnings ] || fail "$(cat warnings)"
}
test_dropped_connection_with_sighup() { drop_connection ''; }
test_dropped_connection_without_sighup() { drop_connection 'trap "" HUP; sleep() { :; };'; }
