#!/usr/bin/env bash
# Native programs under a real mpirun, given as the first argument: Open MPI's, or Hydra's mpiexec.
# shellcheck source=tests/launch/hosts.sh
source tests/launch/hosts.sh
mpirun=$1
make_hosts 3
set +e

# launch HOSTS COMMAND...: from node0, with a rank for each time that a host is named.
launch() {
    local options=(--allow-run-as-root --bind-to none --mca plm_rsh_agent on_host
        --mca plm_rsh_no_tree_spawn 1 --host "$1")
    [[ $mpirun != *hydra ]] || options=(-launcher rsh -launcher-exec "$programs/on_host" -hosts "$1")
    on node0 env HOME="$PWD" "$mpirun" "${options[@]}" -n "$(wc -w <<<"${1//,/ }")" "${@:2}"
}

start_daemons() {
    local host
    use_host_daemons
    for host in node0 node1 node2; do start_host_daemon "$host" --key-file /run/key "$@"; done
}

test_two_launches_at_once_find_their_own_ranks() {
    start_daemons --listen :7600
    launch node1,node1,node2 summing_rank over >first &
    local first=$!
    eventually has_jobs node2 1
    expect_status 0 launch node2,node0,node1,node1 sh -c 'summing_rank && summing_rank'
    expect_sums 8 10
    touch over
    wait "$first"
    expect_equal "$(xargs <first)" "sum 6 sum 6 sum 6"
}

test_a_job_on_one_host_needs_no_key_and_no_other_daemon() {
    use_host_daemons
    start_host_daemon node1
    expect_status 0 launch node1,node1 summing_rank
    expect_sums 2 3
}

test_colld_root_stands_in_for_a_head_node_without_a_daemon() {
    use_host_daemons
    start_host_daemon node1 --key-file /run/key
    start_host_daemon node2 --key-file /run/key
    expect_status 0 launch node1,node2 sh -c 'summing_rank || true'
    expect_match err 'cannot reach the daemon at 192.0.2.1:7471.*set COLLD_ROOT'
    expect_status 0 launch node1,node2 env COLLD_ROOT=node2 summing_rank
    expect_sums 2 3
}

run_tests
