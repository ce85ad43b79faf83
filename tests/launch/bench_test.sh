#!/usr/bin/env bash
# colldctl bench, and the report of tools/bench. No outcome depends on a time.
# shellcheck disable=SC2016 # The ranks' own shells expand the quoted scripts.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
report=$PWD/tools/bench.jq

test_every_collective_is_timed_and_right() {
    expect_status 0 colldctl run -n 3 --nodes 2 -- \
        colldctl bench --calls 2 -b 6 -e 60000 -f 100 --json --svg plot.svg all
    expect_equal "$(jq -c '[.ranks, .nodes, (.results | length), ([.results[].wrong] | add)]' out)" \
        "[3,2,49,0]"
    expect_equal "$(jq -c '[.results[] | select(.collective == "alltoall") | .bytes, .count]' out)" \
        "[12,1,600,50,60000,5000]"
    expect_equal "$(jq -c '[.results[] | select(.bytes == 600 and (.collective | test("^(all.*[er]|bcast)$")))
        | .busbw_gb_s / .algbw_gb_s * 3 | round]' out)" "[3,4,2]"
    expect_equal "$(grep -c '<circle' plot.svg)" $((2 * (49 + 48)))
    expect_equal "$(cat err)" ""
}

# With 40 ranks, sums pass 256, where bfloat16 rounds and int8 wraps.
test_types_operations_memories_and_modes() {
    local options
    start_daemon node
    for options in "int8 --op min --mode persistent" "int32 --op max --mode nonblocking" \
        "int64 --memory shared" "float16 --mode persistent --memory shared" float64; do
        # shellcheck disable=SC2086 # Each holds several words.
        expect_status 0 colldctl run -n 3 -- colldctl bench --calls 2 -b 48K -e 48K --type $options \
            exscan reduce_scatter
    done
    for options in int8 bfloat16; do
        expect_status 0 colldctl run -n 40 -- colldctl bench --calls 1 -b 1K -e 1K --type $options
    done
}

test_the_table_and_csv() {
    expect_status 0 colldctl run -n 2 -- colldctl bench --seconds 0.001 -e 16
    expect_match out '^# allreduce: float32 sum, blocking, malloc buffers; ranks: 2; nodes: 1$'
    expect_match out '^ +16 +4 +[0-9]+( +[0-9]+\.[0-9]{2}){7} +0$'
    expect_status 0 colldctl run -n 2 -- colldctl bench --calls 3 -e 8 --csv bcast
    expect_equal "$(cut -d , -f 1-4,12- out)" \
        "collective,bytes,count,calls,wrong,ranks,nodes,type,op,memory,mode
bcast,8,2,3,0,2,1,float32,sum,malloc,blocking"
}

test_progress_shows_on_a_terminal() {
    SHELL=/bin/sh expect_status 0 script -qec 'colldctl run -n 1 -- colldctl bench --calls 1 -e 16' /dev/null
    expect_match out '\[2/2\] allreduce 16'
}

# The bytes agree, so colld moves them, but the receiver expects those of another type.
test_a_wrong_result_is_caught() {
    expect_status 1 colldctl run -n 2 -- bash -c \
        'colldctl bench --calls 2 -b 64 -e 64 --type int$((32 + 32 * COLLD_RANK)) bcast'
    expect_match err 'bcast of 64 bytes gave [1-9][0-9]* wrong results'
}

test_mistakes_are_named_before_the_work() {
    expect_status 1 colldctl run -n 2 -- colldctl bench --svg missing/plot.svg
    expect_match err 'cannot write missing/plot.svg'
    expect_status 2 colldctl bench --type float
    expect_match err float
    expect_status 2 colldctl bench -b 2K -e 1K
    expect_status 2 colldctl bench alreduce
    expect_match err allreduce
}

# report_on NEW_US...: one for each round, against a base of 10.
report_on() {
    jq -n '$ARGS.positional | to_entries[] | {round: .key, layout: "1x2", memory: "shared", bytes: 64,
        collective: "bcast"} + ({side: "base", median_us: 10}, {side: "new", median_us: .value})' \
        --jsonargs "$@" | jq --slurp --raw-output --from-file "$report" | tail -n 1 | xargs
}

test_a_comparison_tells_a_slowdown_from_noise() {
    expect_equal "$(report_on 13 12 15)" "1x2 shared bcast 1.30 1.30 SLOWER"
    expect_equal "$(report_on 13 9 30)" "1x2 shared bcast 1.30 1.30"
    expect_equal "$(report_on 5)" "1x2 shared bcast 0.50 0.50"
}

run_tests
