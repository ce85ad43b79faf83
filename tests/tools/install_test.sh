#!/usr/bin/env bash
# What tools/install makes, used from outside the checkout.
cd "$(dirname "$(readlink -f "$0")")/../.." || exit
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh

checkout=$PWD prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
(installer=$PWD/tools/install && cd "$prefix" && umask 077 && "$installer" .) || exit
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# expect_solver_works "FLAG..."
expect_solver_works() {
    local flags
    read -r -a flags <<<"$1"
    cc -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror \
        "$prefix/share/colld/examples/conjugate_gradient.c" "${flags[@]}" -lm -o solver
    expect_status 0 colldctl run -n 5 --nodes 2 -- ./solver
    expect_match out 'on 5 ranks: .*: correct$'
}

# foreign_symbols PREFIX NM_ARGUMENT...
foreign_symbols() {
    nm --defined-only --extern-only --format=just-symbols "${@:2}" | sed -e "/^$1/d" -e '/^$/d'
}

test_a_program_links_the_shared_library_and_no_transport() {
    expect_solver_works "$(pkg-config --cflags --libs colld-client)"
    ldd solver >libraries
    expect_match libraries "libcolld-client\.so\.0 => $prefix/lib/"
    expect_equal "$(grep -E 'libuc[mpst]|libevent' libraries)" ""
}

# from_page FILE REGEX: its first block of code that matches, for this installation.
from_page() {
    awk -v RS='```' "NR % 2 == 0 && /$2/ { print; exit }" "$checkout/$1" |
        sed -e 1d -e "s|/opt/colld|$prefix|g" | grep .
}

test_the_readmes_program_runs_as_shown() {
    from_page README.md colld_join >sum.c
    from_page README.md pkg-config >commands
    expect_status 0 env -u PKG_CONFIG_PATH PATH=/usr/bin:/bin bash -e commands
    expect_equal "$(sort out)" "$(printf 'rank %d of 5: 5\n' 0 1 2 3 4)"
}

test_the_readmes_mpirun_offloads() {
    printf '%s\n' '#include <mpi.h>' \
        'int main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); }' >program.c
    mpicc.openmpi program.c -o program
    from_page README.md mpirun | sed 's/^mpirun -n 64/mpirun.openmpi --allow-run-as-root --oversubscribe -n 2/' >commands
    start_daemon node
    expect_status 0 env COLLD_MPI_STRICT=1 bash -e commands
    expect_equal "$(colldctl status --json | jq -r '.algorithms[].collective' | grep -x barrier)" barrier
}

# packages_test.sh runs those of the manual, on machines with systemd.
test_the_readme_sets_a_cluster_up_as_the_manual_does() {
    expect_equal "$(from_page README.md scp | sed 's/ *#.*//')" "$(from_page docs/installing.md scp)"
    expect_equal "$(from_page README.md apt-get | sed 's/ *#.*//')" "$(from_page docs/installing.md apt-get)"
}

test_derivatives_are_installed() {
    local flags
    read -r -a flags < <(pkg-config --cflags --libs colld-client)
    cc -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror "$prefix/share/colld/examples/seeding.c" \
        "${flags[@]}" -o seeding
    expect_status 0 colldctl run -n 3 -- ./seeding
    expect_match out ': 26 38 50$'
    expect_status 0 colldctl run -n 2 -- "$prefix/libexec/colld/heat-inverse"
    expect_match out '^iteration 100 misfit 3\.29'
}

test_a_program_links_the_static_library() {
    local flags
    flags=$(pkg-config --cflags --libs --static colld-client)
    expect_solver_works "${flags/-lcolld-client/-l:libcolld-client.a}"
    expect_equal "$(ldd solver | grep -E 'colld|libuc[mpst]|libevent')" ""
}

test_cmake_finds_both_libraries() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(solver C)
find_package(colld 0.1 REQUIRED)
foreach(library client client_static)
  add_executable(\${library} "$prefix/share/colld/examples/conjugate_gradient.c")
  target_link_libraries(\${library} colld::\${library} m)
endforeach()
END
    expect_status 0 cmake -B build -D "CMAKE_PREFIX_PATH=$prefix"
    expect_status 0 cmake --build build
    expect_status 0 colldctl run -n 2 -- build/client
    expect_status 0 colldctl run -n 2 -- build/client_static
    sed -i 's/colld 0.1/colld 99/' CMakeLists.txt
    expect_status 1 cmake -B build
}

test_the_manual_is_found_and_no_template_is_left_blank() {
    expect_status 0 man -M "$prefix/share/man" colld.conf
    expect_match out 'check-config'
    expect_match "$prefix/lib/systemd/system/colld.service" "^ExecStart=\"$prefix/bin/colld\""
    expect_equal "$(grep -rlIE '@[A-Z_]+@' "$prefix")" ""
}

test_the_libraries_export_only_their_own_names() {
    expect_equal "$(foreign_symbols colld_ -D "$prefix/lib/libcolld-client.so")" ""
    expect_equal "$(foreign_symbols colld_ "$prefix/lib/libcolld-client.a")" ""
    local mpi
    for mpi in openmpi mpich; do
        expect_equal "$(foreign_symbols 'P\?MPIX\?_' -D "$prefix/lib/libcolld-mpi-$mpi.so")" ""
    done
}

test_the_mpi_layer_finds_the_client_and_imposes_no_mpi() {
    readelf -d "$prefix/lib/libcolld-mpi-openmpi.so" >dynamic
    expect_match dynamic 'NEEDED.*\[libcolld-client\.so\.0\]'
    expect_match dynamic 'R(UN)?PATH.*\[[$]ORIGIN\]'
}

test_every_user_can_read_everything() {
    expect_equal "$(find "$prefix" ! -perm -a+r -o -perm -u+x ! -perm -a+x)" ""
}

test_the_installed_table_is_accepted() {
    expect_status 0 colldctl run -n 1 --table "$prefix/share/colld/default.table" -- true
}

run_tests
