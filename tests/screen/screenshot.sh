# `make screenshot`: watches the sample program in tmux, and draws two screens to docs/screenshot.svg.
source "$ROOT/tests/screen/helpers.sh"

take_screenshot() {
    cp "$PROGRAMS/sample" .
    screen_start 104x15 'TERM=xterm-256color hotmiss -- ./sample large 9999'
    expect_screen 'live 0:(0[89]|[1-9]).*L2 miss▼[^;]*; ▸ chase'
    press Right Down Right Up '▾ chase.* main '
    screen_text -eN >screens
    printf '\033[m\n' >>screens
    screen_tmux resize-window -y 15
    press Enter 'node = node->next'
    screen_text -eN | tail -n +4 >>screens
    "$ROOT/tests/screen/to-svg" 104 <screens >"$ROOT/docs/screenshot.svg"
}
