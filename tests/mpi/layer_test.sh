#!/usr/bin/env bash
# The MPI layer, preloaded into plain MPI programs.
# shellcheck source=tests/mpi/ranks.sh
source tests/mpi/ranks.sh
conformance=(movements reductions types communicators churn requests finalize)

# expect_offloaded "DAEMON..." SCENARIO...
expect_offloaded() {
    COLLD_MPI_STRICT=1 COLLD_MPI_REPORT=1 expect_status 0 run_on "$@"
    expect_equal "$(cut -d ' ' -f 1 out | xargs)" "${*:2}"
}

expect_report() { expect_equal "$(grep '^colld' err | tail -n +2 | tr -s ' ' | cut -c 8-)" "$1"; }

# expect_one_warning "DAEMON..." REGEX
expect_one_warning() {
    COLLD_MPI_REPORT=1 expect_status 0 run_on "$1" sum
    expect_equal "$(grep -c 'colld: warning' err)" 1
    expect_match err "colld: warning.*$2"
    expect_match err "allreduce +$(wc -w <<<"$1") left to MPI: the job has not joined colld"
}

# load_table RULE...
load_table() {
    printf '%s\n' 'colld-table 1' "$@" >table
    COLLD_SOCKET=a.sock expect_status 0 colldctl table load table
}

start_two_daemons() {
    make_key key
    start_daemon a key
    start_daemon b key
}

test_results_are_those_of_mpi_alone_on_one_daemon_and_on_two() {
    layer='' expect_status 0 run_on "a a a" "${conformance[@]}"
    mv out alone
    start_daemon single
    start_two_daemons
    local daemons
    for daemons in "single single single" "a b a"; do
        expect_offloaded "$daemons" bold "${conformance[@]}" errors mismatch
        expect_equal "$(grep -vE '^(bold|errors|mismatch)' out)" "$(cat alone)"
        expect_equal "$(grep -c ' offloaded$' err)" 17
    done
    expect_equal "$(COLLD_SOCKET=b.sock colldctl status --json | jq '.counters.bytes_sent > 1e6')" true
}

test_a_rank_that_never_waits_moves_its_messages() {
    start_daemon a
    expect_offloaded "a a" polling
}

test_a_window_is_served_while_its_owner_waits() {
    start_daemon a
    expect_offloaded "a a" windows
}

test_small_calls_between_nodes_are_left_to_mpi_in_every_form() {
    start_two_daemons
    COLLD_MPI_REPORT=1 expect_status 0 run_on "a b" movements reductions types requests
    expect_match err 'allreduce +[0-9]+ left to MPI: the call is too small to pay for the hop'
    expect_match err 'allreduce +[0-9]+ offloaded'
}

test_all_ranks_agree_on_which_calls_are_too_small() {
    start_two_daemons
    COLLD_MPI_REPORT=1 expect_status 0 run_on "a a b b a" hop_bound
    local names=(bcast allreduce gather scatter allgatherv alltoall)
    expect_report "barrier 5 offloaded
$(printf '%s 4 offloaded\n' "${names[@]}"
        printf '%s 4 left to MPI: the call is too small to pay for the hop\n' "${names[@]}")"
}

test_threads() {
    start_two_daemons
    expect_offloaded "a b a" threads
}

[ "$family" = openmpi ] || test_large_counts() {
    cp -r "$built/objects" "$built/large-objects"
    compile_checker large-objects -DLARGE_COUNTS "$sources"/{movements,reductions}.c
    link_checker large-objects large
    start_daemon a
    program=$built/large expect_offloaded "a a" bold movements reductions
}

# It needs 7 GiB.
[ -z "${HUGE:-}" ] || test_blocks_past_2_gib() {
    start_daemon a
    expect_offloaded "a a" huge
}

test_fortran() {
    local prefix=MPI binding persistent=$'alltoallv 2 offloaded\nalltoallw 2 offloaded\n'
    [[ $family = mpich || $(mpi_tool mpif90 --showme:version 2>&1) != *'Open MPI 4.'* ]] || prefix=MPIX
    mpi_tool mpif90 -w -fallow-argument-mismatch -ffree-line-length-none "$sources/programs/fortran.F90" \
        -DALLTOALLV_INIT=${prefix}_Alltoallv_init -DALLTOALLW_INIT=${prefix}_Alltoallw_init -o fortran
    start_daemon a
    local pml=ucx # Open MPI's requests are laid out differently with it.
    for binding in mpif.h mpi mpi_f08; do
        program=./fortran COLLD_MPI_REPORT=1 expect_status 0 run_on "a a" "$binding"
        expect_report "\
barrier 2 offloaded
allreduce 8 offloaded
allgather 2 offloaded
${persistent}scan 2 offloaded"
        persistent='' pml='' # Those are only for the first.
    done
}

test_a_program_that_loads_mpi_late() {
    build_shim late_loader late_loader
    link_checker objects checker.so -shared
    start_daemon a
    program=$built/late_loader COLLD_MPI_REPORT=1 expect_status 0 run_on "a a" checker.so sum
    expect_report "allreduce 2 offloaded"
}

test_the_wrong_layer_names_the_right_one() {
    local right=${layer##*/} wrong=$built/libcolld-mpi-openmpi.so
    [ "$family" = mpich ] || wrong=$built/libcolld-mpi-mpich.so
    layer=$wrong expect_status 1 run_on a sum
    expect_match err "^colld: this program uses .*; use $right instead$"
}

test_the_report_gives_each_reason_to_fall_back() {
    start_daemon a
    COLLD_MPI_REPORT=1 expect_status 0 run_on "a a a" fallbacks churn
    expect_report "\
allreduce $((3 * (61 + 44 + 1))) offloaded
allreduce 3 left to MPI: the communicator has one rank
allreduce 3 left to MPI: it is an intercommunicator, or reaches outside MPI_COMM_WORLD
allreduce $((3 * (139 + 256))) left to MPI: the communicator is one of many, and has had few calls
allreduce 6 left to MPI: some rank could not make the communicator's group
neighbor_allgather 3 left to MPI: colld has no neighborhood collectives"
}

test_a_table_leaves_a_range_to_mpi() {
    start_daemon a
    load_table 'any bytes >= 1K -> mpi'
    COLLD_MPI_REPORT=1 expect_status 0 run_on "a a" movements reductions
    expect_match err 'bcast +24 left to MPI: a rule of the table names mpi'
    expect_match err 'bcast +50 offloaded'
    expect_match err 'allreduce .* left to MPI: a rule of the table names mpi'
}

test_strict_mode_aborts_a_fallback() {
    start_daemon a
    ! COLLD_MPI_STRICT=1 run_on "a a" fallbacks >out 2>err || fail "the job was not aborted"
    expect_match err 'allreduce would fall back to MPI.*could not make'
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

compile_checker objects "$sources"/*.c && link_checker objects checker || exit
if [ "$family" = mpich ]; then
    run_tests
    exit
fi

# The rest does not depend on the MPI.

# CUDA is loaded only after MPI has started. The table makes the ranks agree on what is in place,
# although only some of them pack a datatype or copy from a GPU.
test_buffers_on_gpus() {
    build_shim mock_gpu libmock-cuda.so -shared -fPIC
    build_shim mock_gpu libmock-hip.so -shared -fPIC -DHIP
    start_daemon a
    load_table {allreduce,allgather,alltoall}' in_place -> chunk=4K'
    also_preload=$built/libmock-hip.so expect_offloaded "a a a" bold gpu movements reductions
}

# It needs an NVIDIA GPU. Each rank has another kind of memory.
[ -z "${REAL_CUDA:-}" ] || test_buffers_on_a_real_gpu() {
    build_shim real_cuda libreal-cuda.so -shared -fPIC -l:libcuda.so.1
    start_two_daemons
    expect_offloaded "a a b a" bold real_gpu movements reductions
}

test_it_prints_nothing_unless_asked() {
    start_daemon a
    expect_status 0 run_on "a a" sum lost_group
    expect_equal "$(cut -d ' ' -f 1 out err | xargs)" "sum lost_group"
}

test_large_operands_on_many_ranks() {
    start_daemon a
    COLLD_MPI_REPORT=1 expect_status 0 run_on "a a a a a a a a a" large_operands
    expect_report "\
allreduce 9 offloaded
reduce_scatter_block 27 offloaded
allreduce 18 left to MPI: the operands are too large for each rank to combine them itself"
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
    COLLD_JOIN_TIMEOUT=3 expect_one_warning "a b" 'key'
}

run_tests
