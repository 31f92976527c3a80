# Shared by the screen tests.
# shellcheck shell=bash

fixture() { for kind in "$@"; do "$BUILD/tests/screen/fixture" "$kind" "$kind.hms"; done; }

# open_session KIND [SIZE [OPTIONS]]
open_session() {
    fixture "$1"
    screen_start "${2:-80x24}" "TERM=xterm-256color hotmiss $1.hms ${3:-}"
    screen_wait 'q quit'
}

# press KEY... REGEX: waits until the screen, with its lines joined by semicolons, shows the result.
press() {
    screen_keys "${@:1:$#-1}"
    expect_screen "${!#}"
}
joined_screen_shows() { screen_text >screen && tr '\n' ';' <screen | grep -Eq -- "$1"; }
expect_screen() { eventually joined_screen_shows "$1" || fail "no /$1/ on the screen:"$'\n'"$(cat screen)"; }
screen_lacks() { ! joined_screen_shows "$1"; }
expect_gone() { eventually screen_lacks "$1" || fail "still /$1/ on the screen:"$'\n'"$(cat screen)"; }

# click TEXT: on its first place on the screen as last seen, the way xterm-256color reports it.
click() {
    local number line before
    number=$(grep -nF -m1 -- "$1" screen | cut -d: -f1)
    line=$(sed -n "${number}p" screen)
    before=${line%%"$1"*}
    local column=$((${#before} + 1))
    screen_keys -l "$(printf '\033[<0;%d;%dM\033[<0;%d;%dm' $column "$number" $column "$number")"
}

# All that is written to the terminal from now on goes to the file raw.
record_raw() { screen_tmux pipe-pane "cat >'$WORK/raw'"; }

terminal_state() { screen_tmux display -p '#{alternate_on}#{mouse_any_flag}#{keypad_cursor_flag}#{cursor_flag}'; }
terminal_is() { [ "$(terminal_state)" = "$1" ]; }
expect_terminal_taken() { eventually terminal_is 1110 || fail "the terminal's state is $(terminal_state)"; }
expect_terminal_restored() { eventually terminal_is 0001 || fail "the terminal's state is $(terminal_state)"; }

is_gone() { ! kill -0 "$1" 2>/dev/null; }
