#!/usr/bin/env bash
# colldctl top, on a job that has two nodes and one slow rank, and in a real terminal.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
straggler=$PWD/tests/inspect/straggler
export LC_ALL=C.UTF-8

# start_job NAME LATE_RANK DAEMON...: a rank on each of the daemons.
start_job() {
    local rank=0 daemon
    for daemon in "${@:3}"; do
        COLLD_JOB=$1 COLLD_RANK=$rank COLLD_SIZE=$(($# - 2)) COLLD_SOCKET=$PWD/$daemon.sock \
            COLLD_ALGORITHM=ring "$straggler" "$2" 10000 2>/dev/null &
        rank=$((rank + 1))
    done
}

start_cluster() {
    make_key key
    start_daemon other key
    start_daemon node key
    daemon=$!
    COLLD_ROOT=$(colldctl status --json | jq -r .address)
    export COLLD_ROOT
}

terminal() { tmux -u -f /dev/null -S "$folder/tmux.sock" "$@"; }

# open_top COLUMNS LINES: the terminal ends with the test, and then shows top's exit status.
open_top() {
    trap 'terminal kill-server || true; end_test' EXIT
    terminal new-session -d -x "$1" -y "$2" \
        'colldctl top --timeout 60; echo "status $?"; stty -a; exec sleep 600'
}

shows() { terminal capture-pane -p >screen && grep -qE -- "$1" screen; }

figures_hold() { colldctl top --json --timeout 60 >figures && jq -e "$1" figures >/dev/null; }

test_the_figures_cover_all_nodes() {
    start_cluster
    start_job train 2 node node other other
    # Each step takes 50 ms or more, and has an allreduce of 64 KiB and a quarter of a bcast.
    # shellcheck disable=SC2016 # The variables are jq's.
    eventually figures_hold '.jobs[0] | .calls[0] as $call | .late_ranks[0] as $late |
        .calls_per_second > 0 and .calls_per_second < 30 and
        (.bytes_per_second / .calls_per_second / 4 / 65536 | . > 0.6 and . <= 1) and
        [$call.call, $call.algorithm, $call.mean_bytes] == ["allreduce", "ring", 65536] and
        $call.p50_us > 20000 and $call.p50_us <= $call.p99_us and $call.p99_us <= $call.max_us and
        $late.rank == 2 and $late.share > 0.6 and $late.late_by_us > 20000'

    expect_status 0 colldctl top --timeout 60
    expect_match out '^train +[a-z0-9]+ +running +4 +2 .* rank 2 \([0-9]+%\)$'
    expect_equal "$(grep -c $'\e' out)" 0
}

test_a_wide_terminal_and_then_a_narrow_one() {
    start_cluster
    start_job $'\xe8\xa8\x88\xe7\xae\x97 \e[2J%s and a name that goes on' 1 node other
    open_top 132 30
    eventually shows '^計算 \?\[2J%s and a name that goes on +[a-z0-9]+ +running +2 +2 +[0-9.]+ +[0-9.]+ [KM]iB .* rank 1 \('
    expect_match screen '^JOB +USER +STATE +RANKS +NODES +CALLS/S +DATA/S +WAITING +MOST OFTEN LAST$'
    expect_match screen '^CALL +ALGORITHM +TIME +SIZE +P50 +P90 +P99 +MAX$'
    expect_match screen '^allreduce +ring +[0-9]+% +64.0 KiB( +[0-9.]+ [um]?s){4}$'

    # The figures stay under their title, though two characters of the name are double width.
    terminal resize-window -x 36 -y 14
    eventually shows '^JOB {17}CALLS/S  WAITING$'
    expect_match screen '^計算 \?\[2J%s and a  [ 0-9.-]{8}  [ 0-9.ms-]{7}$'
    expect_match screen '^allreduce +ring( +[0-9.]+ [um]?s)+$'
    expect_equal "$(tail -n 1 screen)" "q: quit   up, down: choose a job"

    terminal resize-window -x 5 -y 2
    eventually shows '^q: qu$'
    terminal resize-window -x 80 -y 24
    terminal send-keys q
    eventually shows '^status 0$'
    eventually shows ' icanon .* echo '
}

test_keys_choose_a_job_and_a_lost_daemon_is_shown() {
    start_cluster
    open_top 80 24
    eventually shows ': 0 jobs$'
    start_job first 0 node node
    eventually shows '^Recent calls of "first"'
    start_job second 1 node other
    eventually shows '^second .* running'
    expect_match screen '^Recent calls of "first"'
    eventually shows '^allreduce +node_local'
    terminal send-keys Up
    eventually shows '^Recent calls of "second"'

    kill "$daemon"
    eventually shows '^no daemon answers at'
}

run_tests
