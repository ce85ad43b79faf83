#!/usr/bin/env bash
# Native programs and colld-private under a real Slurm. It installs Debian's packages for that.
# shellcheck disable=SC2016 # The jobs' own shells expand the quoted scripts.
[ -n "${COLLD_TEST_HOSTS:-}" ] || (
    # shellcheck source=tools/common.sh
    source tools/common.sh
    install_missing slurmctld slurmd slurm-client munge openmpi-bin mpich
) || exit
# shellcheck source=tests/launch/hosts.sh
source tests/launch/hosts.sh
# shellcheck source=tests/launch/slurm.sh
source tests/launch/slurm.sh
make_hosts 4
start_slurm
set +e
open_mpi="mpirun.openmpi --allow-run-as-root --bind-to none --map-by node"

# The login node has none.
start_daemons() {
    local host
    use_host_daemons
    for host in node1 node2 node3; do start_host_daemon "$host" --key-file /run/key; done
}

# in_allocation SCRIPT [OPTION...]: as the user runs it on the login node.
in_allocation() { on node0 salloc --quiet -N 3 -n 6 "${@:2}" bash -ec "$1"; }

as_batch() { on node0 sbatch --quiet --wait -N 3 -n 6 -o out -e err --wrap "$1"; }

test_srun_needs_no_set_up() {
    start_daemons
    expect_status 0 on node0 srun -N 3 -n 5 --distribution cyclic summing_rank
    expect_sums 5 15
    expect_status 0 on node0 srun -w node2,node3 -n 2 --mpi pmi2 summing_rank
    expect_sums 2 3
}

test_steps_at_once_do_not_collide() {
    start_daemons
    COLLD_JOB=shared in_allocation 'for step in 1 2; do srun --overlap -n 3 summing_rank over & done
        wait' >out &
    local job=$!
    eventually has_jobs node3 2
    expect_equal "$(jobs_on node3 | sed 's/-[0-9]*/-N/' | xargs)" "slurm-N.0 slurm-N.1"
    touch over
    wait "$job"
    expect_sums 6 6
}

test_heterogeneous_steps_are_one_job() {
    start_daemons
    expect_status 0 on node0 srun -w node3 -n 1 summing_rank : -w node1,node2 -n 3 summing_rank
    expect_sums 4 10
    expect_status 0 in_allocation 'srun -N 1 -n 2 summing_rank : -N 2 -n 2 summing_rank'
    expect_sums 4 10
}

test_a_batch_script_without_srun_is_told_so() {
    start_daemons
    as_batch summing_rank && fail "it ran"
    expect_match err 'srun did not start it'
    on node0 srun -n 1 sbatch --quiet --wait -n 4 -o out -e inner --wrap summing_rank && fail "it ran"
    expect_match inner 'srun did not start it'
}

test_mpirun_inside_an_allocation() {
    local launcher
    start_daemons
    for launcher in "$open_mpi" "mpiexec.hydra -ppn 2"; do
        as_batch "$launcher -n 5 summing_rank"
        expect_sums 5 15
        expect_status 0 in_allocation "$launcher -n 4 summing_rank"
        expect_sums 4 10
    done
}

test_srun_inside_mpirun() {
    start_daemons
    as_batch "$open_mpi -n 1 srun --overlap -N 3 -n 3 summing_rank"
    expect_sums 3 6
}

test_tuning_and_benchmarks_run_under_srun() {
    start_daemons
    expect_status 0 on node0 srun -N 2 -n 2 colldctl tune --seconds 1 --max-bytes 1K bcast
    expect_match out '^wrote tuned.table'
    expect_status 0 on node0 srun -N 3 -n 4 colldctl bench --calls 3 -e 1K --json
    expect_equal "$(jq -c '[.ranks, .nodes]' out)" "[4,3]"
}

become_nobody() {
    chown nobody . tmp
    as_user=(on node0 "${as_nobody[@]}" env HOME="$PWD")
}

nothing_private_is_left() {
    local host
    [ -z "$(pgrep -x colld; for host in node1 node2 node3; do on "$host" ls /dev/shm; done)" ]
}

test_private_daemons_serve_a_user_without_root() {
    become_nobody
    "${as_user[@]}" sbatch --quiet --wait -N 3 -n 6 -c 4 -o out -e err --wrap "colld-private \
        --workers 1 -- sh -ec 'srun summing_rank; srun -N 2 -n 6 -c 1 -w node2,node3 summing_rank'"
    expect_sums 12 21
    expect_equal "$(cat err)" ""
    nothing_private_is_left
    expect_status 7 "${as_user[@]}" salloc --quiet -N 2 colld-private sh -c 'srun summing_rank; exit 7'
    expect_sums 2 3
    # shellcheck disable=SC2086 # It holds several words.
    expect_status 0 "${as_user[@]}" salloc --quiet -N 3 colld-private $open_mpi -n 3 summing_rank
    expect_sums 3 6
    nothing_private_is_left
}

test_private_daemons_that_cannot_start_stop_the_command() {
    become_nobody
    expect_status 1 "${as_user[@]}" salloc --quiet -N 2 colld-private --device no0 -- touch ran
    expect_match err 'no running IPv4 interface matches no0'
    expect_match err 'the daemon on node[12] did not start'
    [ ! -e ran ]
    nothing_private_is_left
    expect_status 1 colld-private true
    expect_match err 'not a Slurm allocation'
}

test_private_daemons_end_with_a_cancelled_job() {
    become_nobody
    local job
    job=$("${as_user[@]}" sbatch --parsable -N 3 -o out --wrap 'colld-private srun summing_rank never')
    eventually grep -qs sum out
    on node0 scancel "$job"
    eventually nothing_private_is_left
}

run_tests
