# --ssh against a real sshd on loopback, and sessions from Open MPI.

# The hosts `there` and `yonder` lead to it, with the home ./far and the programs of ./far/bin. Their shell
# talks as it starts, as many do.
start_sshd() {
    [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
    mkdir -p far/bin bin
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f user_key
    cat >sshd_config <<END
ListenAddress 127.0.0.1
HostKey $PWD/host_key
AuthorizedKeysFile $PWD/user_key.pub
PidFile none
StrictModes no
PermitUserRC no
SetEnv HOME=$PWD/far
ForceCommand printf 'Welcome'; cd $PWD/far && PATH=$PWD/far/bin:/usr/bin:/bin exec \$SSH_ORIGINAL_COMMAND
END
    local port
    for port in $(shuf -i 20000-32000 -n 20); do
        : >sshd.log
        /usr/sbin/sshd -D -f "$PWD/sshd_config" -p "$port" -E "$PWD/sshd.log" &
        eventually grep -Eq 'listening|Cannot bind any' sshd.log
        ! grep -q listening sshd.log || break
    done
    cat >ssh_config <<END
HostName 127.0.0.1
Port $port
IdentityFile $PWD/user_key
UserKnownHostsFile $PWD/known_hosts
HostKeyAlias test
KexAlgorithms curve25519-sha256
BatchMode yes
END
    echo "test $(cat host_key.pub)" >known_hosts
    printf '#!/bin/sh\necho $$ >%s/ssh.pid\nexec %s -F %s/ssh_config "$@"\n' "$PWD" "$(command -v ssh)" "$PWD" >bin/ssh
    chmod +x bin/ssh
    PATH=$PWD/bin:$PATH
}

install_there() { ln -s "$HOTMISS" far/bin/; }
has_row() { hotmiss report "${2:-hotmiss.hms}" --format csv >table.csv 2>/dev/null && grep -q "^$1," table.csv; }
is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

test_arguments_streams_and_status_cross_the_link() {
    start_sshd
    install_there
    local words=('a b' "it's" '"$HOME"' '' $'two\nlines' '\! *' --ssh)
    head -c 300000 /dev/urandom >in
    expect_status 7 hotmiss record --engine timer --ssh there -- \
        sh -c '"$0" spin 50; printf "<%s>" "$@" >&2; cat; exit 7' "$PROGRAMS/crowd" "${words[@]}" <in
    cmp in stdout
    cmp <(printf '<%s>' "${words[@]}") stderr
    has_row spin
    expect_status 127 hotmiss record --ssh there -- no-such-command
    expect_match '^hotmiss: there: no-such-command: no such command' stderr
    expect_status 2 hotmiss record --ssh '-oProxyCommand=touch injected' -- true
    [ ! -e injected ]
    rm user_key
    expect_status 125 hotmiss record --ssh there -- true
    expect_match '^hotmiss: cannot reach there: .*Permission denied' stderr
}

test_deploy_brings_the_right_version() {
    start_sshd
    printf '#!/bin/sh\necho hotmiss 0.0.1\n' >far/bin/hotmiss
    chmod +x far/bin/hotmiss
    expect_status 125 hotmiss record --ssh there -- true
    expect_match 'there has hotmiss 0.0.1.*--deploy' stderr
    hotmiss record --ssh there --deploy -- "$PROGRAMS/crowd" spin 100
    has_row spin
    [ -x far/.cache/hotmiss/*/bin/hotmiss ]
    hotmiss stat --engine timer --ssh there --format csv -- "$PROGRAMS/crowd" touch 3000 >totals
    expect_true "$(cell totals page-faults total) >= 3000"
}

test_a_dropped_link_keeps_the_session_and_leaves_nothing() {
    start_sshd
    install_there
    hotmiss record --ssh there -- sh -c 'echo $$ >pid; exec "$0" spin 0' "$PROGRAMS/crowd" 2>stderr &
    eventually has_row spin
    local pids=$(cat far/pid)
    for _ in waiter tracer server; do pids="$(ps -o ppid= -p "${pids%% *}" | xargs) $pids"; done
    kill -KILL "$(cat ssh.pid)"
    wait $! && fail "the drop went unnoticed"
    expect_match 'link to there dropped' stderr
    has_row spin
    for pid in $pids; do eventually is_gone "$pid"; done
}

test_the_live_view_tells_when_its_link_drops() {
    start_sshd
    install_there
    screen_start 160x30 "PATH=$PATH hotmiss --engine timer --ssh there -- $PROGRAMS/crowd spin 0"
    screen_wait 'spin +crowd'
    expect_match ' live [0-9]' screen
    kill -KILL "$(cat ssh.pid)"
    screen_wait 'Incomplete: the link to there dropped'
    expect_no_match ' live [0-9]' screen
    screen_keys q
    screen_wait '\[exit 0\]'
    hotmiss report "$(find "$HOME" -name '*.hms')" --summary >summary 2>&1
    expect_match '^Damage +the link to there dropped' summary
}

test_attaching_there_leaves_the_process_running() {
    start_sshd
    install_there
    "$PROGRAMS/crowd" spin 0 &
    local target=$!
    hotmiss record --ssh there -p $target &
    eventually has_row spin
    kill -TERM $!
    wait $!
    expect_status 0 hotmiss report hotmiss.hms --summary
    expect_no_match . stderr
    expect_match '^Target +attached' stdout
    grep -q '^State:.R' /proc/$target/status
    grep -q '^TracerPid:.0' /proc/$target/status
}

test_two_hosts_feed_one_live_view() {
    start_sshd
    install_there
    screen_start 120x30 "PATH=$PATH hotmiss --engine timer --by process --ssh there --ssh yonder -- $PROGRAMS/crowd spin 0"
    two_processes() { [ "$(screen_text | tail -n +4 | grep -Ec 'crowd.*[0-9](%|m?s)')" -ge 2 ]; }
    eventually two_processes || fail "$(screen_text)"
    screen_keys q
    screen_wait '\[exit 0\]'
    has_row spin "$(find "$HOME" -name '*.hms')"
}

test_open_mpi_gives_a_session_for_each_rank() {
    mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -np 2 hotmiss record -o run.%h.%r.hms -- \
        sh -c 'exec "$0" spin $((100 + 200 * OMPI_COMM_WORLD_RANK))' "$PROGRAMS/crowd"
    has_row spin "run.$(hostname).0.hms"
    local first=$(cell table.csv spin time)
    has_row spin "run.$(hostname).1.hms"
    local second=$(cell table.csv spin time)
    expect_true "$second > 1.5 * $first"
    hotmiss merge run.*.hms -o hotmiss.hms
    has_row spin
    expect_true "$(cell table.csv spin time) == $first + $second"
}
