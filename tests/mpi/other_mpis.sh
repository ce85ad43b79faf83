#!/usr/bin/env bash
# Usage: tests/mpi/other_mpis.sh FOLDER
# Runs the layer's tests on conda-forge's Open MPI, MPICH and MVAPICH, which micromamba installs in
# FOLDER/openmpi, FOLDER/mpich and FOLDER/mvapich. The layers are the ones built against Debian's MPIs.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/common.sh"
[ $# -eq 1 ] || usage 2
folder=$(realpath -m -- "$1")
cd "$root"

status=0
for mpi in openmpi mpich mvapich; do
    [ -x "$folder/$mpi/bin/mpiexec" ] || micromamba create -y -q -p "$folder/$mpi" -c conda-forge "$mpi"
    say "$mpi"
    bazel test "//tests/mpi:${mpi/mvapich/mpich}_test" --test_env=MPI_PREFIX="$folder/$mpi" || status=1
done
exit "$status"
