#!/usr/bin/env bash
# A trace lines up the calls of nodes whose clocks differ.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
summing_rank=$PWD/tests/tools/summing_rank
skew=$PWD/tests/inspect/libskew.so

test_a_clock_that_is_an_hour_ahead() {
    make_key key
    start_daemon node key
    LD_PRELOAD=$skew start_daemon ahead key
    COLLD_ROOT=$(colldctl status --json | jq -r .address)
    export COLLD_ROOT COLLD_JOB=job COLLD_SIZE=2
    COLLD_RANK=0 "$summing_rank" finish >rank0.out &
    COLLD_RANK=1 COLLD_SOCKET=ahead.sock "$summing_rank" finish >rank1.out &
    eventually test -s rank0.out -a -s rank1.out

    expect_status 0 colldctl trace --timeout 60 --json
    expect_equal "$(jq -c '[.metadata.nodes[].clock_lead_ns / 6e10 | round]' out)" '[0,60]'
    expect_equal "$(jq -c '[.traceEvents[] | select(.ph == "X").ts < 6e7] | [length, all]' out)" \
        '[6,true]'
}

run_tests
