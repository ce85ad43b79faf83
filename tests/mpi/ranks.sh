# shellcheck shell=bash
# Builds and runs MPI programs. The script's argument is openmpi or mpich. That MPI is Debian's, or the
# one in MPI_PREFIX, whose modules the compiler in FC must be able to read.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
family=$1
sources=$PWD/tests/mpi
built=$(mktemp -d "${TEST_TMPDIR:-/tmp}/built.XXXXXX")
cp client/libcolld-client.so.0 client/mpi/libcolld-mpi-*.so "$built"
layer=$built/libcolld-mpi-$family.so
# AddressSanitizer must be loaded first, and would report MPI's own leaks.
sanitizer=$(ldd "$layer" | awk '/libasan/ { print $3 }')
program=$built/checker

mpi_tool() {
    local path=$1.$family
    [ -z "${MPI_PREFIX:-}" ] || path=$MPI_PREFIX/bin/$1
    HOME=$PWD OMPI_CC=gcc MPICH_CC=gcc OMPI_FC=${FC:-gfortran} MPICH_FC=${FC:-gfortran} \
        "$path" "${@:2}"
}

# compile_checker FOLDER OPTION_OR_SOURCE...: leaves the objects in $built/FOLDER.
compile_checker() (
    mkdir -p "$built/$1" && cd "$built/$1" &&
        mpi_tool mpicc -c -std=c11 -D_GNU_SOURCE -fPIC -Wall -Wextra -Werror -I"$sources/../.." "${@:2}"
)

# link_checker FOLDER NAME OPTION...
link_checker() { mpi_tool mpicc -pthread "$built/$1"/*.o -ldl -o "$built/$2" "${@:3}"; }

build_shim() { gcc -D_GNU_SOURCE "$sources/shims/$1.c" -ldl -o "$built/$2" "${@:3}"; }

# run_on "DAEMON..." ARGUMENT...: starts one rank of $program for each daemon named.
run_on() {
    local daemon ranks=() options=() preload="${layer:+$sanitizer $layer} ${also_preload:-}"
    if [ "$family" = openmpi ]; then
        # The basic collectives are the reference, because the tuned ones mishandle mixed datatypes.
        options=(--allow-run-as-root --oversubscribe --bind-to none --mca plm_rsh_agent false
            --mca pml "${pml:-ob1}" --mca pml_ucx_tls any --mca pml_ucx_devices any -x "UCX_TLS=sm,self"
            --mca btl "^tcp,openib,ofi,uct" --mca osc sm
            --mca coll "basic,inter,libnbc,self" --mca mpi_yield_when_idle 1)
        [ -n "${MPI_PREFIX:-}" ] || options+=(--mca oob_tcp_if_include lo) # Version 5 refuses it.
    else
        # Likewise, its ring mishandles them, and MVAPICH's default reduce wants every operation to commute.
        options=(-launcher fork -hosts localhost -genv UCX_TLS "sm,self" -genv MPIR_CVAR_CH4_NETMOD ucx
            -genv MPIR_CVAR_REDUCE_INTRA_ALGORITHM binomial
            -genv MPIR_CVAR_ALLGATHERV_INTRA_ALGORITHM brucks
            -genv MPIR_CVAR_IALLGATHERV_INTRA_ALGORITHM sched_brucks)
        preload+=" $built/yield.so"
    fi
    for daemon in $1; do
        ranks+=(: -n 1 env "LD_PRELOAD=$preload" "LD_LIBRARY_PATH=$built${MPI_PREFIX:+:$MPI_PREFIX/lib}"
            ASAN_OPTIONS=detect_leaks=0 "COLLD_SOCKET=$PWD/$daemon.sock" "$program" "${@:2}")
    done
    MPIEXEC_TIMEOUT=120 mpi_tool mpiexec "${options[@]}" "${ranks[@]:1}"
}

build_shim yield yield.so -shared -fPIC
