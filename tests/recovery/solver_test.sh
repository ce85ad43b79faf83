#!/usr/bin/env bash
# The example that outlives its ranks, and colldctl run --keep-going.
# shellcheck disable=SC2016 # The ranks' own shells expand the quoted scripts.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
solver=$PWD/examples/surviving_jacobi

# expect_survivors COUNT VICTIM...
expect_survivors() {
    expect_status 0 colldctl run -n 4 --nodes 2 --keep-going -- "$solver" "${@:2}"
    expect_match out "^$1 of 4 ranks finished, .*: correct$"
    expect_equal "$(grep -c 'rank . .*; the others go on' err)" $(($# - 1))
}

test_the_solver_finishes_with_all_ranks() { expect_survivors 4; }
test_the_solver_outlives_rank_0() { expect_survivors 3 0; }
test_the_solver_outlives_all_but_one_rank() { expect_survivors 1 1 0 3; }

test_a_job_that_keeps_going_fails_if_no_rank_is_left() {
    expect_status 137 colldctl run -n 2 --keep-going -- "$solver" 1 0
}

test_a_job_that_keeps_going_fails_if_a_survivor_does() {
    expect_status 3 colldctl run -n 3 --keep-going -- \
        bash -c 'case $COLLD_RANK in 0) kill -KILL $$ ;; 1) exit 3 ;; esac'
}

run_tests
