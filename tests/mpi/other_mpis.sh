#!/usr/bin/env bash
# Usage: tests/mpi/other_mpis.sh FOLDER
# Runs the layer's tests on conda-forge's Open MPI, MPICH and MVAPICH, which micromamba installs in
# FOLDER with their Fortran compiler. The layers are the ones built against Debian's MPIs.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/common.sh"
[ $# -eq 1 ] || usage 2
folder=$(realpath -m -- "$1")
cd "$root"

provide() { [ -d "$folder/$1" ] || micromamba create -y -q -p "$folder/$1" -c conda-forge "$1"; }

provide gfortran
status=0
for mpi in openmpi mpich mvapich; do
    provide "$mpi"
    say "$mpi"
    bazel test "//tests/mpi:${mpi/mvapich/mpich}_test" --test_env=MPI_PREFIX="$folder/$mpi" \
        --test_env=FC="$folder/gfortran/bin/gfortran" || status=1
done
exit "$status"
