#!/usr/bin/env bash
# The MPI layer, preloaded into a plain MPI program under mpirun.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
checker=$PWD/tests/mpi/checker
libraries=("$PWD/client/libcolld-client.so.0" "$PWD/client/mpi/libcolld-mpi-openmpi.so")
scenarios=(movements reductions requests errors finalize)

# run_on "DAEMON..." SCENARIO...: starts one rank for each daemon named.
run_on() {
    cp -f "${libraries[@]}" .
    local layer=$PWD/libcolld-mpi-openmpi.so sanitizer daemon ranks=()
    # AddressSanitizer must be loaded first, and would report Open MPI's own leaks.
    sanitizer=$(ldd "$layer" | awk '/libasan/ { print $3 }')
    for daemon in $1; do
        ranks+=(: -n 1 env "LD_PRELOAD=$sanitizer $layer" ASAN_OPTIONS=detect_leaks=0
            "COLLD_SOCKET=$PWD/$daemon.sock" "$checker" "${@:2}")
    done
    # The basic collectives are the reference, because the tuned ones mishandle mixed datatypes.
    HOME=$PWD mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 240 \
        --mca plm_rsh_agent false --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader \
        --mca coll basic,libnbc,self --mca mpi_yield_when_idle 1 "${ranks[@]:1}"
}

expect_all_offloaded() {
    COLLD_MPI_STRICT=1 COLLD_MPI_REPORT=1 expect_status 0 run_on "$1" "${scenarios[@]}"
    expect_equal "$(xargs <out)" "${scenarios[*]}"
    expect_equal "$(grep -c ' offloaded$' err)" 17
    expect_status 0 run_on "$1" mismatch
    expect_equal "$(cat out)" mismatch
}

# expect_one_warning "DAEMON..." REGEX
expect_one_warning() {
    COLLD_MPI_REPORT=1 expect_status 0 run_on "$1" sum
    expect_equal "$(grep -c 'colld: warning' err)" 1
    expect_match err "colld: warning.*$2"
    expect_match err 'allreduce +3 left to MPI: the job has not joined colld'
}

test_on_one_daemon_without_a_key() {
    start_daemon a
    expect_all_offloaded "a a a"
}

test_on_two_daemons() {
    make_key key
    start_daemon a key
    start_daemon b key
    expect_all_offloaded "a b a b b"
    expect_equal "$(COLLD_SOCKET=b.sock colldctl status --json | jq '.counters.bytes_sent > 1e6')" true
}

test_it_prints_nothing_unless_asked() {
    start_daemon a
    expect_status 0 run_on "a a" sum
    expect_equal "$(cat out err)" sum
}

test_the_report_gives_each_reason_to_fall_back() {
    start_daemon a
    COLLD_MPI_REPORT=1 expect_status 0 run_on "a a a" fallbacks
    expect_equal "$(tr -s ' ' <err)" "\
colld: collective calls, summed over all ranks
colld: allreduce 3 offloaded
colld: allreduce 3 left to MPI: the communicator is not MPI_COMM_WORLD
colld: allreduce 3 left to MPI: the operation is user-defined
colld: allreduce 3 left to MPI: the datatype is derived, or not one that colld reduces
colld: neighbor_allgather 3 left to MPI: colld has no neighborhood collectives"
}

test_strict_mode_aborts_a_fallback() {
    start_daemon a
    COLLD_MPI_STRICT=1 expect_status 1 run_on "a a" fallbacks
    expect_match err 'allreduce would fall back to MPI.*user-defined'
}

test_the_default_handler_aborts_with_the_message() {
    start_daemon a
    ! run_on "a a" fatal >out 2>err || fail "the job was not aborted"
    expect_match err "^colld: the root 2 is not among the communicator's 2 ranks"
}

test_all_fall_back_if_some_rank_has_no_daemon() {
    start_daemon a
    expect_one_warning "a missing missing" 'rank 1 .*no daemon answers'
}

test_all_fall_back_if_daemons_have_no_key() {
    start_daemon a
    start_daemon b
    expect_one_warning "a a b" 'rank 2 .*--key-file'
}

test_all_fall_back_if_the_keys_differ() {
    make_key key
    make_key other-key
    start_daemon a key
    start_daemon b other-key
    COLLD_JOIN_TIMEOUT=3 expect_one_warning "a b b" 'key'
}

run_tests
