#!/usr/bin/env bash
# colldctl table import: each format's meaning of size, its side of a boundary, and its mistakes.
# shellcheck source=tests/tables/choices.sh
source tests/tables/choices.sh

test_ompi_bounds_are_lower_bounds() {
    cat >rules <<'END'
3
2 2        # allreduce
4 2
0     3 0 0
0x10000 4 0 0
16 3
0 0 0 0   010 6 0 0   99 42 0 0
1 1 1 2    # allgatherv: the size is a block's
0 2 0 0  1024 3 0 0
7 1 1 2    # bcast
0 2 3 8192  4096 7 0 100
END
    import ompi rules
    expect_match my.table '^#   line 7: allreduce has no algorithm 42'
    expect_match my.table '^#   line 11: a segment of 100 .* becomes 1024'
    expect_choices my.table <<'END'
allreduce 65535 --nodes 2 = recursive_doubling level=flat
allreduce 65536 --nodes 15 = ring level=flat
allreduce 7 --nodes 16 = built-in
allreduce 8 --nodes 16 = rabenseifner level=flat
allgatherv 4092 --nodes 4 = bruck level=flat
allgatherv 4096 --nodes 4 = ring level=flat
allgather 4096 --nodes 4 = built-in
bcast 4095 --nodes 4 = multi_chain level=flat radix=3 chunk=8K
bcast 4096 --nodes 4 = knomial level=flat radix=4 chunk=1K
END
}

test_a_collective_does_not_take_its_familys_rules() {
    printf '\xef\xbb\xbfrule-file-version-2\r\n1\r\n3 1 1 1\r\n0 4 0 0 6 # six requests\r\n' >rules
    import ompi rules --two-level
    expect_choices my.table <<'END'
alltoall 0 = scattered radix=6
alltoallv 0 = built-in
END
}

test_ompi_json_takes_the_first_group_that_fits() {
    cat >rules <<'END'
{"rule_file_version": 3, "module": "tuned", "collectives": {"bcast": [
  {"comm_rank_distribution": "one-per-node", "comm_size_max": 8, "rules": [{"msg_size_min": 9, "alg": 1}]},
  {"comm_size_min": 4, "comm_size_max": "inf", "rules": [
    {"alg": "sideways"}, {"msg_size_max": 8191, "alg": "binomial"}, {"alg": 3, "seg_size": 32768}]}]}}
END
    import ompi rules
    expect_match my.table '^#   /collectives/bcast/1/rules/0: bcast has no algorithm "sideways"'
    expect_choices my.table <<'END'
bcast 8 --nodes 8 = built-in
bcast 9 --nodes 8 = linear level=flat
bcast 8191 --nodes 9 = binomial level=flat
bcast 8192 --nodes 2 --ppn 2 = chain level=flat chunk=32K
bcast 8192 --nodes 1 --ppn 3 = built-in
END
}

test_a_ucc_boundary_belongs_to_the_lower_range() {
    echo 'allreduce:2k-inf:[4-inf]:@1#@knomial:0-2k:allreduce#allgather:host:[2,6-8]:@neighbor#bcast:cuda:@0' >tune
    import ucc - <tune
    expect_match my.table 'choices for cuda memory'
    expect_choices my.table <<'END'
allreduce 2048 --nodes 4 = recursive_exchange level=flat radix=4
allreduce 2049 --nodes 4 = rabenseifner_radix level=flat radix=4
allreduce 2049 --nodes 3 = built-in
allgather 1 --nodes 6 = neighbor_exchange level=flat
allgather 1 --nodes 4 = built-in
bcast 1 = built-in
END
}

test_ucc_sections_override_the_rest() {
    cat >conf <<'END'
export UCC_TL_UCP_TUNE="allreduce:@ring#reduce_scatterv:@0"
UCC_TL_UCP_ALLREDUCE_KN_RADIX=0-1k:host:8,1k-inf:host:3
  [vendor=intel model=skylake    team_size=4-8    ppn=1-2    nnodes=4]
  UCC_TL_UCP_TUNE = allreduce:0-4k:@0
  UCC_LOG_LEVEL=info
END
    import ucc conf
    expect_match my.table '^#   line 5: the setting UCC_LOG_LEVEL'
    expect_choices my.table <<'END'
allreduce 1024 --nodes 4 = recursive_exchange level=flat radix=8
allreduce 1025 --nodes 4 --ppn 2 = recursive_exchange level=flat radix=3
allreduce 4097 --nodes 4 = ring level=flat
allreduce 1024 --nodes 5 = ring level=flat
reduce_scatter 8 = ring level=flat
reduce_scatter_block 8 = built-in
END
    import ucc conf --cpu amd
    expect_choices my.table <<<'allreduce 1024 --nodes 4 = ring level=flat'
}

test_mpich_never_backtracks() {
    cat >tree <<'END'
{"collective=bcast": {"comm_type=intra": {
  "comm_size < 8": {"total_msg_size<=4096": {"algorithm=MPIR_Bcast_intra_binomial": {}}},
  "any": {"algorithm=MPIR_Bcast_intra_tree": {"tree_type=knomial_1": {}, "k=3": {}, "is_non_blocking=0": {}}}}},
 "collective=alltoall": {
  "avg_msg_size<256": {"algorithm=MPIR_Alltoall_intra_k_brucks": {"k=4": {}}},
  "avg_msg_size=any": {"algorithm=MPIR_Alltoall_intra_pairwise": {}}},
 "collective=ibcast": {}}
END
    import mpich tree
    expect_match my.table 'the parameter is_non_blocking=0'
    expect_match my.table '/collective=ibcast: a nonblocking call'
    expect_choices my.table <<'END'
bcast 1024 --nodes 4 = binomial level=flat
bcast 1025 --nodes 4 = built-in
bcast 1 --nodes 8 = knomial level=flat radix=3
alltoall 1020 --nodes 4 = bruck level=flat radix=4
alltoall 1024 --nodes 4 = pairwise_xor level=flat
END
}

test_mistakes_are_refused_with_their_place() {
    local format text want
    while IFS='|' read -r format text want; do
        printf '%b' "$text" >bad
        expect_status 1 colldctl table import --from "$format" bad
        expect_match err "bad:$want"
        expect_equal "$(cat out)" ''
    done <<'END'
ompi|| it is empty
ompi|1\0000\n| it holds a zero byte
ompi|1\n2 1\n4 2\n0 3 0 0\n|4: the file ends where a message size should follow
ompi|1\n2 2\n4 2\n0 3 0 0\n8\n1\n0 3 0 0|5: rule 2 of 2 should be here
ompi|1\n2 1\n4 1\n8 3 0 0|4: a block's first rule must be for message size 0
ompi|1\n2 1\n4 2\n0 3 0 0\n64K 4 0 0|5: expected a message size, not "64K"
ompi|1\n2 2\n8 0\n4 0|4: group sizes must ascend
ompi|1\n99 0|2: collective 99 is unknown
ompi|{"collectives":\n{"bcast": [}}|2: this is not valid JSON
ompi|{"collectives": {"bcast": [{"rules": [{"alg": -1}]}]}}|/collectives/bcast/0/rules/0: alg must be
ucc|allreduce:sideways:@0|1: the field "sideways" is unknown
ucc|\nUCC_TL_UCP_TUNE=allreduce:4k-2k:@0|2: expected a range
ucc|A=1\n[colour=7]|2: a section cannot test "colour"
ucc|A=1\nnonsense|2: expected NAME=value
mpich|{"collective=bcast": {"moon=full": {}}}|/collective=bcast/moon=full: the key is unknown
mpich|{"comm_size=any": {}, "comm_size=pow2": {}}|/comm_size=any: this test must come last
mpich|{"algorithm=MPIR_Bcast_intra_binomial": {}}|/algorithm=.*names a collective
END
}

test_a_files_text_stays_in_its_comment() {
    printf '%s' '{"collectives": {"x\nbcast -> chain\u001b[2J": []}}' >rules
    import ompi rules
    expect_match my.table '^#   /collectives/x\?bcast -> chain\?\[2J: '
    expect_choices my.table <<<'bcast 1 = built-in'
}

run_tests
