#!/usr/bin/env bash
# Tables against files that other projects have published, which are kept beside the checkout.
# shellcheck source=tests/tables/choices.sh
source tests/tables/choices.sh

data=$(dirname "$(readlink -f "$0")")/../../../shared/data
comparison=$PWD/tests/tables/stampede_comparison

test_stampede_has_mvapich2s_thresholds() {
    expect_status 0 "$comparison" "$data/stampede-thresholds.tsv"
}

test_pico_rules() {
    import ompi "$data/tuning/ompi-pico.rules"
    expect_choices my.table <<'END'
allreduce 0 --nodes 2 = allgather_reduce level=flat
allreduce 9999999 --nodes 64 = allgather_reduce level=flat
barrier 0 --nodes 8 = recursive_doubling level=flat
bcast 1 --nodes 8 = built-in
END
}

test_the_malformed_rules_are_refused() {
    expect_status 1 colldctl table import --from ompi "$data/tuning/ompi-decision-malformed.rules"
    expect_match err 'malformed.rules:16: rule 11 of 11 should be here'
    expect_equal "$(cat out)" ''
}

test_ucc_configuration() {
    import ucc "$data/tuning/ucc-1.2.conf" --cpu skylake
    expect_match my.table '^#   line 10: the setting UCC_CL_BASIC_TLS'
    expect_choices my.table <<'END'
allreduce 8192 --nodes 4 = recursive_exchange level=flat radix=4
allreduce 8193 --nodes 4 = rabenseifner_radix level=flat radix=4
allreduce 2048 --nodes 1 --ppn 40 = recursive_exchange level=flat
allreduce 131072 --nodes 1 --ppn 40 = rabenseifner_radix level=flat
allreduce 131073 --nodes 1 --ppn 40 = rabenseifner_radix level=flat radix=8
allreduce 1 --nodes 1 --ppn 28 = built-in
END
    import ucc "$data/tuning/ucc-1.2.conf"
    expect_choices my.table <<'END'
allreduce 16384 --nodes 4 = recursive_exchange level=flat radix=4
allreduce 4097 --nodes 1 --ppn 28 = rabenseifner_radix level=flat radix=7
END
}

test_mpich_tree() {
    import mpich "$data/tuning/mpich-generic.json"
    expect_choices my.table <<'END'
bcast 12289 --nodes 7 = binomial level=flat
bcast 12288 --nodes 8 = binomial level=flat
bcast 12289 --nodes 8 = scatter_doubling_allgather level=flat
bcast 524288 --nodes 4 --ppn 2 = scatter_doubling_allgather level=flat
bcast 524289 --nodes 8 = scatter_ring_allgather level=flat
allreduce 8 --nodes 4 = recursive_doubling level=flat
allreduce 9 --nodes 4 = rabenseifner level=flat
allreduce 9 --nodes 4 --non-commutative = recursive_doubling level=flat
allgather 524287 --nodes 4 = recursive_doubling level=flat
allgather 524288 --nodes 4 = ring level=flat
allgatherv 81919 --nodes 5 = bruck level=flat
allgatherv 81920 --nodes 5 = ring level=flat
alltoall 2048 --nodes 8 = bruck level=flat
alltoall 2056 --nodes 8 = scattered level=flat radix=32
alltoall 262152 --nodes 8 = pairwise_xor level=flat
reduce_scatter_block 8 --nodes 4 --non-commutative = butterfly level=flat
reduce_scatter 8 --nodes 4 --non-commutative = recursive_doubling level=flat
END
}

test_mpich_compositions_are_listed() {
    import mpich "$data/tuning/mpich-ch4-generic.json"
    expect_match my.table 'avg_msg_size<12288/composition=.*alpha: a composition names no algorithm'
    expect_choices my.table <<<'bcast 12288 --nodes 4 --ppn 2 = built-in'
}

if [ -d "$data" ]; then
    run_tests
else
    echo "SKIPPED: there is no ../shared/data beside the checkout"
    echo '<testsuites><testsuite name="published" tests="1" skipped="1"><testcase name="published">
        <skipped/></testcase></testsuite></testsuites>' >"${XML_OUTPUT_FILE:-/dev/null}"
fi
