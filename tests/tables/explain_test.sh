#!/usr/bin/env bash
# colldctl explain.
# shellcheck source=tests/tables/choices.sh
source tests/tables/choices.sh

write_table() {
    printf 'colld-table 1\nallgather bytes <= 64K -> neighbor_exchange chunk=8K\nallgather -> bruck\n' >"$1"
    echo 'any -> chunk=16K' >>"$1"
}

test_the_algorithm_comes_first_and_then_why() {
    write_table my.table
    expect_status 0 colldctl explain allgather --nodes 5 --ppn 2 --bytes 64KiB --table my.table
    expect_equal "$(head -n 4 out)" 'ring chunk=8K
  rule      my.table:2: allgather bytes <= 64K -> neighbor_exchange chunk=8K
  fallback  neighbor_exchange gives way to ring: it needs an even number of participants, not 5
  level     two-level: shared memory in each node, then among 5 nodes'
    expect_match out '^\* +[0-9.]+ +4 +4 +0.80  ring chunk=8K$'
}

test_without_bytes_every_range_is_listed() {
    write_table my.table
    expect_status 0 colldctl explain allgather --nodes 4 --table my.table
    expect_equal "$(grep -v '^ ' out | tr -s ' ')" $'neighbor_exchange chunk=8K bytes <= 64K\nbruck chunk=16K bytes > 64K'
    expect_match out '^  chunk +my.table:4: '
}

test_one_node_runs_no_algorithm() {
    write_table my.table
    expect_status 0 colldctl explain bcast --nodes 1 --ppn 8 --bytes 1M --table my.table
    expect_equal "$(head -n 1 out)" 'node-local chunk=16K'
}

test_a_forced_choice_is_named() {
    expect_status 0 env COLLD_ALGORITHM=ring colldctl explain allreduce --bytes 8 --json
    expect_equal "$(jq -c '[.algorithm, .rule.table]' out)" '["ring","COLLD_ALGORITHM"]'
}

test_a_slow_link_favours_fewer_bytes() {
    local question=(colldctl explain allreduce --nodes 16 --bytes 4K --json)
    expect_equal "$("${question[@]}" --link-gbit 0.1 | jq '.alternatives[0].volume')" 1.875
    expect_equal "$("${question[@]}" --latency-us 9000 | jq '.alternatives[0].rounds')" 1
}

test_an_odd_file_name_stays_text() {
    write_table $'a"\e[2J\xff'
    expect_status 0 colldctl explain allgather --bytes 1 --table $'a"\e[2J\xff' --json
    expect_equal "$(jq -r .rule.table out)" 'a"?[2J?'
}

test_stampede_has_the_rules_beyond_its_thresholds() {
    expect_choices mvapich2-stampede <<'END'
allreduce 513 --nodes 4 --ppn 10 = recursive_doubling local=sliced
allreduce 513 --nodes 4 --ppn 10 --non-commutative = recursive_doubling level=flat local=sliced
allreduce 16385 --nodes 4 --ppn 10 = rabenseifner level=flat local=sliced
reduce 8 --nodes 4 --ppn 4 --non-commutative = in_order_binary level=flat local=direct
reduce_scatter_block 64 --nodes 8 --non-commutative = butterfly level=flat
reduce_scatter 64 --nodes 8 --non-commutative = recursive_doubling level=flat
gather 64 --nodes 4 --ppn 16 = linear
gather 64 --nodes 4 --ppn 16 --round-robin = binomial level=flat
scatter 64 --nodes 4 --ppn 16 = linear
scatter 64 --nodes 4 --ppn 16 --round-robin = binomial level=flat
scatter 6300 --nodes 4 --ppn 16 --ranks 63 = linear level=flat
allgather 32000 --nodes 16 --ppn 2 = ring
allgather 32000 --nodes 16 --ppn 2 --round-robin = recursive_doubling level=flat
alltoall 4096 --nodes 4 --in-place = inplace_swap level=flat
alltoallv 0 --nodes 4 = pairwise_shift level=flat
END
}

test_what_is_left_to_mpi_is_said_first() {
    printf 'colld-table 1\nany bytes <= 64 -> mpi\nany -> local=sliced\n' >my.table
    expect_status 0 colldctl explain bcast --nodes 1 --ppn 4 --bytes 64 --table my.table
    expect_equal "$(head -n 1 out)" 'mpi, or without MPI: node-local local=sliced chunk=16K'
    expect_match out 'mpi +my.table:2: '
    expect_match out 'local +my.table:3: '
}

test_misuse_is_status_2() {
    expect_status 2 colldctl explain alreduce
    expect_match err 'did you mean allreduce\?'
    expect_status 2 colldctl explain
    expect_status 2 colldctl explain bcast --bytes 1.5M
    expect_status 2 colldctl explain bcast --nodes 4 --ppn 2 --ranks 9
    expect_status 2 colldctl explain bcast --non-commutative
    expect_status 1 colldctl explain bcast --table missing
}

run_tests
