#!/usr/bin/env bash
# colldctl run, with real daemons.
# shellcheck disable=SC2016 # The ranks' own shells expand the quoted scripts.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
summing_rank=$PWD/tests/tools/summing_rank
solver=$PWD/examples/conjugate_gradient

# A rank's script that records its own pid and that of a grandchild in another session.
spawn='setsid sleep 600 & echo $! $$ >pids.$COLLD_RANK.new; mv pids.$COLLD_RANK.new pids.$COLLD_RANK'

is_gone() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }

nothing_is_left() {
    local pid pids
    pids=$(cat pids.* && pgrep -f "colld --quiet --socket $TMPDIR/")
    for pid in $pids; do is_gone "$pid" || return; done
    [ -z "$(ls -A "$TMPDIR")" ]
}

expect_nothing_left() { nothing_is_left || fail "a process or a file was left behind"; }

# start_job SCRIPT [LAUNCHER...]: two ranks on two nodes, in the background, that go on to SCRIPT.
start_job() {
    "${@:2}" colldctl run -n 2 --nodes 2 -- bash -c "$1; $spawn; while :; do wait; done" >job.log 2>&1 &
    job=$!
    eventually test -e pids.0 -a -e pids.1
}

# The node of each rank, in rank order.
placement() {
    colldctl run "$@" -- bash -c 'echo "$COLLD_RANK ${COLLD_SOCKET##*node}"' |
        sort -n | sed -E 's/.* ([0-9]+)\.sock/\1/' | paste -s -d ,
}

test_ranks_sum_over_two_nodes() {
    expect_status 0 colldctl run -n 5 --nodes 2 -- "$summing_rank"
    expect_equal "$(uniq -c out | xargs)" "5 sum 15"
    expect_equal "$(cat err)" ""
}

test_the_example_solves_its_system() {
    expect_status 0 colldctl run -n 3 --nodes 2 --placement round-robin -- "$solver"
    expect_match out '^65536 unknowns on 3 ranks: .*: correct$'
}

test_placements() {
    expect_equal "$(placement -n 5 --nodes 2)" 0,0,0,1,1
    expect_equal "$(placement -n 5 --nodes 3 --placement round-robin)" 0,1,2,0,1
    expect_equal "$(placement -n 4 --nodes 3 --placement 2,1,1,0)" 2,1,1,0
}

test_a_private_daemon_serves_when_the_node_has_none() {
    COLLD_ROOT=left-over expect_status 0 colldctl run -n 2 -- "$summing_rank"
    expect_equal "$(xargs <out)" "sum 3 sum 3"
}

test_the_nodes_daemon_serves_and_stats_cover_only_this_job() {
    start_daemon node
    expect_status 0 colldctl run -n 2 -- "$summing_rank"
    expect_status 0 colldctl run -n 2 --stats -- "$summing_rank"
    expect_match err '^  allreduce +node_local +node +3 +12 B$'
    expect_equal "$(colldctl status --json | jq .counters.jobs_started)" 2
}

test_stats_show_algorithms_and_traffic() {
    expect_status 0 colldctl run -n 4 --nodes 2 --stats -- "$summing_rank"
    expect_match err '^node 0 sent [1-9].* received [1-9]'
    expect_equal "$(grep -cE '^  allreduce +[a-z_]+ +two_level +3 +12 B$' err)" 2
}

test_only_rank_0_reads_the_input() {
    expect_status 0 colldctl run -n 3 -- bash -c 'echo "$COLLD_RANK/$COLLD_SIZE:$(cat)"' <<<hello
    expect_equal "$(sort out | xargs)" "0/3:hello 1/3: 2/3:"
}

test_the_first_failure_wins_and_later_ones_are_heard() {
    expect_status 7 colldctl run -n 2 -- bash -c '
        [ "$COLLD_RANK" = 0 ] || exit 7
        until grep -q "rank 1 exited" err; do sleep 0.01; done
        echo "my own error" >&2; exit 9'
    expect_equal "$(cat err)" $'colldctl run: rank 1 exited with status 7\nmy own error'
}

test_a_killed_rank_gives_128_plus_its_signal() {
    expect_status 137 colldctl run -n 1 -- bash -c 'kill -KILL $$'
    expect_match err 'rank 0 was ended by signal 9'
}

test_ranks_that_outstay_a_failure_are_ended() {
    expect_status 3 colldctl run -n 2 --nodes 2 -- bash -c "trap '' TERM; $spawn"'
        [ "$COLLD_RANK" = 1 ] || wait
        until [ -e pids.0 ]; do sleep 0.01; done; exit 3'
    expect_match err 'ending the ranks that still run \(1 of 2\)'
    expect_nothing_left
}

test_grandchildren_end_with_a_successful_job() {
    expect_status 0 colldctl run -n 2 --nodes 2 -- bash -c "$spawn"
    expect_nothing_left
}

test_signals_are_passed_on() {
    start_job 'trap "touch heard.$COLLD_RANK" USR1'
    kill -USR1 "$job"
    eventually test -e heard.0 -a -e heard.1
    kill -TERM "$job"
    expect_status 143 wait "$job"
    expect_nothing_left
}

test_ctrl_c_on_a_terminal_ends_the_job() {
    press_ctrl_c() { eventually test -e pids.0 -a -e pids.1 && printf '\003'; }
    echo "$spawn; exec sleep 600" >rank
    SHELL=/bin/sh expect_status 130 env --default-signal=INT \
        script -qec 'exec colldctl run -n 2 --nodes 2 -- bash rank' /dev/null < <(press_ctrl_c)
    expect_nothing_left
}

test_killing_colldctl_leaves_nothing() {
    start_job :
    kill -KILL "$job"
    expect_status 137 wait "$job"
    eventually nothing_is_left
}

supervisor_has_left() { [ "$(pgrep -c -g "$job" -x job-supervisor)" = 0 ]; }

test_killing_its_process_group_leaves_nothing() {
    start_job : setsid
    eventually supervisor_has_left
    kill -KILL -- "-$job"
    expect_status 137 wait "$job"
    eventually nothing_is_left
}

test_a_lost_daemon_fails_the_job() {
    start_job :
    kill -KILL "$(pgrep -f "colld --quiet --socket $TMPDIR/.*/node1")"
    expect_status 1 wait "$job"
    expect_match job.log 'the daemon of node 1 was ended by signal 9'
    expect_nothing_left
}

test_a_program_that_cannot_run_is_explained_once() {
    expect_status 127 colldctl run -n 3 -- $'./no\e[2Jsuch'
    expect_equal "$(cat err)" "colldctl run: cannot run ./no?[2Jsuch (No such file or directory)"
    touch plain-file
    expect_status 126 colldctl run -n 3 -- ./plain-file
    PATH=$programs expect_status 127 colldctl run -n 3 -- plain-file
    expect_match err 'put \./ before'
    expect_equal "$(ls -A "$TMPDIR")" ""
}

test_a_broken_table_stops_the_job_before_it_starts() {
    echo nonsense >broken.table
    expect_status 1 colldctl run -n 2 --nodes 2 --table broken.table -- touch started
    expect_equal "$(grep -c broken.table err)" 1
    expect_equal "$(find started "$TMPDIR"/* 2>/dev/null)" ""
}

test_usage_errors_name_the_mistake() {
    local arguments message
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086 # Each row holds several words.
        expect_status 2 colldctl $arguments
        expect_match err "$message"
    done <<'END'
fly|unknown command "fly"
run true|how many ranks
run -n 2|name the program
run -n|-n needs a value
run -n 0 true|-n takes a whole number from 1
run -n 2x true|not "2x"
run -n 2 --fast true|unknown option --fast
run -n 2 --workers 0 true|--workers takes a whole number from 1 to 16
run -n 2 --placement block true|needs --nodes
run -n 2 --nodes 2 --placement spiral true|not "spiral"
run -n 2 --nodes 2 --placement 0,2 true|from 0 to 1, not "2"
run -n 2 --nodes 2 --placement 0,1,1 true|each of 2 ranks, but lists 3
status now|unexpected argument "now"
status --json -xy|unknown option -x
END
}

test_every_command_has_help_with_an_example() {
    local command
    for command in "" $(colldctl --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
        expect_status 0 colldctl ${command:+"$command"} --help
        expect_match out '^Examples?:'
    done
    expect_status 0 colldctl --version
    expect_match out '^colldctl [0-9]+\.[0-9]+\.[0-9]+$'
}

run_tests
