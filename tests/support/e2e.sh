#!/usr/bin/env bash
# e2e.sh SCRIPT FUNCTION: runs one end-to-end test in an empty folder, with a home, a locale and a tmux
# server of its own. Any failing command fails the test.
set -eEu
HOTMISS=$BUILD/hotmiss
PROGRAMS=$BUILD/tests/programs
SHARED=$ROOT/../shared
WORK=$(mktemp -d)
export HOME=$WORK/home LC_ALL=C.UTF-8 TZ=UTC PATH=$BUILD:$PATH HOTMISS PROGRAMS SHARED
unset XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME NO_COLOR TMUX DEBUGINFOD_URLS
mkdir "$HOME"

clean_up() {
    tmux -S "$WORK/tmux" kill-server 2>/dev/null || true
    jobs -p | xargs -r kill -KILL 2>/dev/null || true
    rm -rf "$WORK"
}
trap clean_up EXIT
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# expect_status STATUS COMMAND...: leaves the command's output in the files stdout and stderr.
expect_status() {
    local wanted=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    [ "$status" = "$wanted" ] || fail "$* ended with $status, not $wanted: $(cat stderr)"
}

# expect_match REGEX FILE and expect_no_match REGEX FILE
expect_match() { grep -Eq -- "$1" "$2" || fail "no /$1/ in: $(head -n 60 "$2")"; }
expect_no_match() { ! grep -Eq -- "$1" "$2" || fail "unwanted /$1/ in: $(head -n 60 "$2")"; }

# expect_true EXPRESSION: arithmetic on real numbers, as awk reads it.
expect_true() { awk "BEGIN { exit !($1) }" || fail "not true: $1"; }

# cell CSV ROW COLUMN: a field of the row whose first field is ROW, for files without quoted commas.
cell() {
    awk -F, -v row="$2" -v column="$3" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) at = i }
        at && $1 == row { print $at; found = 1; exit }
        END { exit !found }' "$1" || fail "no cell '$2', '$3' in: $(head -n 30 "$1")"
}

# as_user COMMAND...: runs without root's rights. The checkout may be closed to that user, so
# hotmiss and the named test programs are first copied here with share_with_user.
as_user() {
    if [ "$(id -u)" = 0 ]; then setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; else "$@"; fi
}
share_with_user() {
    cp "$HOTMISS" "${@/#/$PROGRAMS/}" .
    chmod -R a+rwX "$WORK"
}

# screen_start COLUMNSxLINES SHELL_COMMAND: the screen stays when the command ends, showing "[exit N]".
# It replaces any earlier screen. The server stays throughout, since a new client may meet one that is leaving.
screen_start() {
    screen_tmux kill-session 2>/dev/null || true
    tmux -u -S "$WORK/tmux" -f /dev/null new-session -d -x "${1%x*}" -y "${1#*x}" \
        bash -c "$2"'; echo "[exit $?]"; sleep 120' \; set status off \; set -s escape-time 0 \; set -s exit-empty off
}
screen_tmux() { tmux -S "$WORK/tmux" "$@"; }
screen_keys() { screen_tmux send-keys "$@"; }
screen_text() { screen_tmux capture-pane -p "$@"; }

# eventually COMMAND...: retries for a time that only a hang would exceed.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-30}))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || return 1
        sleep 0.03
    done
}

# screen_wait REGEX: leaves the matching screen in the file screen.
screen_shows() { screen_text >screen && grep -Eq -- "$1" screen; }
screen_wait() { eventually screen_shows "$1" || fail "no /$1/ on the screen:"$'\n'"$(cat screen)"; }

# shellcheck disable=SC1090
source "$1"
cd "$WORK"
"$2"
