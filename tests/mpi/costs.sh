#!/usr/bin/env bash
# A benchmark of what the layer costs. Run it on a quiet machine.
# shellcheck source=tests/mpi/ranks.sh
source tests/mpi/ranks.sh
program=$built/costs

test_costs() {
    start_daemon a
    run_on a
    echo "-- MPI alone"
    layer='' run_on "a a"
    echo "-- with the layer"
    run_on "a a"
    echo "-- in strict mode"
    COLLD_MPI_STRICT=1 run_on "a a"
}

mpi_tool mpicc -O2 -Iclient/include -Iproto/include "$sources/programs/costs.c" \
    "$built/libcolld-client.so.0" -o "$program" && run_tests
