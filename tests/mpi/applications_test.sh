#!/usr/bin/env bash
# Debian's builds of other people's programs pass their own checks across two hosts: on MPI alone, with
# the layer, and in strict mode. It prints the best of ROUNDS times for each. A host has RANKS ranks, up to 4.
[ -n "${COLLD_TEST_HOSTS:-}" ] || (
    # shellcheck source=tools/common.sh
    source tools/common.sh
    install_missing hpcc scalapack-mpi-test gromacs python3-mpi4py python3-numpy
) || exit
# shellcheck source=tests/launch/hosts.sh
source tests/launch/hosts.sh
install -t "$programs" client/libcolld-client.so.0 client/mpi/libcolld-mpi-*.so
for shim in yield hang_up; do gcc -shared -fPIC "tests/mpi/shims/$shim.c" -o "$programs/$shim.so"; done
sources=$PWD/tests/mpi/programs
scalapack=$(echo /usr/lib/*/scalapack)
per_host=${RANKS:-2}
crowded=$((2 * per_host > $(nproc)))
family=openmpi

# Real hosts do not share cores, and a daemon could not know that these do.
half=$(($(nproc) / 2))
cores=("0-$((half - 1))" "$half-$((2 * half - 1))")
cat >"$programs/on_own_cores" <<EOF
#!/bin/sh
read -r host </proc/sys/kernel/hostname
[ "\$host" = node0 ] && cores=${cores[0]} || cores=${cores[1]}
exec taskset -c "\$cores" "\$@"
EOF
chmod +x "$programs/on_own_cores"

# launch PRELOAD COMMAND...
launch() {
    local hosts=(node0 node1) options preload=$1
    hosts=("${hosts[@]/%/:$per_host}")
    if [ "$family" = openmpi ]; then
        options=(--allow-run-as-root --bind-to none --host "${hosts[0]},${hosts[1]}"
            --mca plm_rsh_agent "$programs/on_host" --mca plm_rsh_no_tree_spawn 1 --mca pml ob1
            --mca btl "self,vader,tcp" --mca osc pt2pt --mca mpi_yield_when_idle "$crowded")
    else
        options=(-launcher rsh -launcher-exec "$programs/on_host" -hosts "${hosts[0]},${hosts[1]}")
        preload+=" $programs/hang_up.so"
        [ "$crowded" = 0 ] || preload+=" $programs/yield.so"
    fi
    on node0 env HOME="$PWD" MPIEXEC_TIMEOUT=60 "mpiexec.$family" "${options[@]}" \
        -n $((2 * per_host)) "$programs/on_own_cores" env "LD_PRELOAD=$preload" \
        "COLLD_MPI_STRICT=$strict" COLLD_MPI_REPORT=1 OMP_NUM_THREADS=1 "${@:2}"
}

# compare NAME CHECK COMMAND...: CHECK examines what the command left, and the files out and err.
compare() {
    local round way layer strict began took best=()
    for ((round = 0; round < 3 * ${ROUNDS:-1}; round++)); do
        way=$((round % 3)) layer='' strict=$((round % 3 == 2))
        ((way == 0)) || layer=$programs/libcolld-mpi-$family.so
        began=${EPOCHREALTIME/./}
        expect_status 0 launch "$layer" "${@:3}"
        took=$(((${EPOCHREALTIME/./} - began) / 1000))
        best[way]=$((round < 3 || took < best[way] ? took : best[way]))
        "$2"
    done
    expect_match err ' offloaded$'
    printf '%-24s %6d ms alone, %6d ms with colld, %6d ms strict for %d calls\n' "$1" "${best[@]}" \
        "$(awk '/ offloaded$/ { calls += $3 } END { print calls }' err)"
}

start_daemons() {
    use_host_daemons
    start_host_daemon node0 --key-file /run/key --cpus "${cores[0]}"
    start_host_daemon node1 --key-file /run/key --cpus "${cores[1]}"
}

# On eight ranks RandomAccess loses a few updates on MPI alone too. Its own check allows 1%.
check_hpcc() {
    expect_match hpccoutf.txt '^Success=1'
    expect_equal "$(grep FAILED hpccoutf.txt)" ""
    ((per_host > 2)) || expect_equal "$(grep -E '^MPIRandomAccess.*_Errors=[1-9]' hpccoutf.txt)" ""
    rm hpccoutf.txt
}

test_hpc_challenge() {
    start_daemons
    sed -e 's/^1000 /500 /' -e "s/^2\( *Ps\)/$per_host\1/" /usr/share/doc/hpcc/examples/_hpccinf.txt \
        >hpccinf.txt
    compare "HPC Challenge" check_hpcc hpcc
}

check_scalapack() {
    expect_match out '^ *[1-9][0-9]* tests completed and passed'
    expect_match out '^ *0 tests completed and failed'
}

# run_tester NAME TESTER [SED_OPTION...]: the options edit its input.
run_tester() {
    cp "$scalapack/$family-tests"/*.dat .
    # The process grids that the ranks can fill.
    sed -i -e '/number of process grids/s/^[0-9]*/2/' -e "/values of P/s/.*/2 1/" \
        -e "/values of Q/s/.*/$per_host $((2 * per_host))/" "${@:3}" ./*.dat
    compare "$1 $family" check_scalapack "$scalapack/$family-tests/$2"
}

# The testers' own matrices have at most 17 rows, so they time little but the smallest calls.
test_scalapack() {
    start_daemons
    local tester
    for family in openmpi mpich; do
        for tester in xdlu xdqr xzinv; do run_tester "ScaLAPACK $tester" "$tester"; done
        # The tester skips the cases that it has no room for. At this size its refinement can hang on
        # MPI alone.
        run_tester "LU of order 600" xdlu -e '/number of problems/s/^[0-9]*/4/' -e '/Iter. Ref./s/^T/F/' \
            -e '/values of [MN]$/s/.*/600 600 600 600/' -e '/values of NB$/s/.*/32 48 64/'
    done
}

# Rounding differs, but over so few steps the energies stay close.
check_gromacs() {
    echo Total-Energy | gmx -quiet -nobackup energy -f water.edr -o energy.xvg >energy.log 2>&1
    tail -n 1 energy.xvg >>energies
    awk 'NR == 1 { first = $2 } $1 != 0.4 || ($2 / first - 1) ^ 2 > 1e-6 { exit 1 }' energies ||
        fail "the final energies differ:" "$(cat energies)"
}

test_gromacs() {
    start_daemons
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' >water.top
    printf '%s\n' nsteps=200 dt=0.002 coulombtype=PME rcoulomb=0.9 rvdw=0.9 nstcalcenergy=1 \
        gen-vel=yes gen-seed=1 >water.mdp
    expect_status 0 gmx solvate -cs spc216 -box 3.7 -p water.top -o start.gro
    expect_status 0 gmx grompp -f water.mdp -c start.gro -p water.top -o water.tpr
    compare GROMACS check_gromacs gmx_mpi -nobackup mdrun -deffnm water -pin off -notunepme
}

# Whether malloc gives NumPy's arrays back to the kernel each time is luck, and outweighs all else.
test_mpi4py() {
    start_daemons
    local keep=glibc.malloc.trim_threshold=1000000000:glibc.malloc.mmap_threshold=33000000
    compare mpi4py true "GLIBC_TUNABLES=$keep" /usr/bin/python3 -m mpi4py "$sources/collectives.py"
}

make_hosts 2
set +e
run_tests
