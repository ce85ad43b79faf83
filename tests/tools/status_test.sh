#!/usr/bin/env bash
# colldctl status, with real daemons.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
summing_rank=$PWD/tests/tools/summing_rank

ask() { colldctl status --json | jq -c -r "$1"; }

is_joining() { [ "$(ask '.jobs[].state')" = joining ]; }

# start_rank JOB RANK DAEMON: one of two ranks, which stays until the file "finish" exists.
start_rank() {
    COLLD_JOB=$1 COLLD_RANK=$2 COLLD_SIZE=2 COLLD_SOCKET=$PWD/$3.sock \
        "$summing_rank" finish >"rank$2.out" &
}

test_no_daemon_is_explained() {
    expect_status 1 colldctl status
    expect_match err "no daemon answers at $COLLD_SOCKET"
}

test_an_idle_daemon() {
    start_daemon node
    expect_equal "$(ask '[.pid, .address, .jobs, .peers]')" "[$!,\"\",[],[]]"
    expect_status 0 colldctl status
    expect_match out "^colld .*, pid $!$"
    expect_match out '^Jobs: none$'
}

test_a_loaded_table_shows_and_a_bad_one_does_not() {
    start_daemon node
    printf 'colld-table 1\nallreduce -> ring\n' >good.table
    printf 'colld-table 1\nallreduce -> rign\n' >bad.table
    expect_status 0 colldctl table load good.table
    expect_match out 'now uses good.table$'
    expect_status 1 colldctl table load bad.table
    expect_match err 'bad.table:2'
    expect_equal "$(ask .table)" "$PWD/good.table"
}

test_a_job_on_two_nodes() {
    make_key key
    start_daemon node key
    start_daemon other key
    COLLD_ROOT=$(ask .address)
    export COLLD_ROOT
    start_rank train 1 other
    start_rank train 0 node
    eventually test -s rank0.out -a -s rank1.out

    expect_equal "$(ask '.jobs[] | [.name, .state, .size, .nodes, .ranks]')" \
        "[\"train\",\"running\",2,2,[{\"rank\":0,\"pid\":$!,\"operations\":3}]]"
    expect_status 0 colldctl status
    expect_match out "^  \"train\" running: uid $EUID, size 2, nodes 2, groups 1, id [0-9a-f]{16}$"
    expect_match out "^    rank 0: pid $!, operations 3$"
    expect_match out '^  .* \(127\.0\.0\.1:[0-9]+\): sent [1-9]'
    expect_match out '^  allreduce .* 3 +12 B$'
    touch finish
    wait $!
}

test_a_job_name_cannot_drive_the_terminal() {
    start_daemon node
    start_rank $'caf\xc3\xa9\e[2J' 0 node
    eventually is_joining
    expect_status 0 colldctl status
    expect_match out '"café\?\[2J" joining'
}

run_tests
