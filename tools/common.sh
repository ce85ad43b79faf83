# shellcheck shell=bash
# What the scripts in this folder share: the checkout's place, Debian packages and Bazel.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

build_packages=(bazel-bootstrap pkg-config libevent-dev libsodium-dev libjansson-dev libhwloc-dev
    libinih-dev libncurses-dev libsystemd-dev)
if [ -n "${UCX_PREFIX:-}" ]; then
    UCX_PREFIX=$(realpath -m -- "$UCX_PREFIX")
else
    build_packages+=(libucx-dev)
fi
# shellcheck disable=SC2034 # For the scripts that source this file.
development_packages=("${build_packages[@]}" libcmocka-dev libseccomp-dev libopenmpi-dev openmpi-bin
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross iproute2 nftables jq procps clang-format clang-tidy
    libmpich-dev mpich gfortran shellcheck clang libclang-rt-dev llvm spin curl cmake man-db tmux)

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
    say "$@"
    exit 1
}

# usage STATUS: prints the comment at the top of the running script, and exits.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0" >&$(($1 == 0 ? 1 : 2))
    exit "$1"
}

# Prints what the command wrote only if it fails.
quietly() {
    local log status=0
    log=$(mktemp)
    "$@" >"$log" 2>&1 || status=$?
    [ "$status" -eq 0 ] || cat "$log" >&2
    rm -f "$log"
    return "$status"
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so these packages or their like must be installed already: $*"
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y)
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *ii* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    local advice="as root, run: apt-get install ${missing[*]}"
    if [ "$EUID" -ne 0 ]; then
        command -v sudo >/dev/null || die "packages are missing, and there is no sudo; $advice"
        apt=(sudo "${apt[@]}")
    fi
    say "installing ${missing[*]}"
    # One unreachable source fails the update, yet the others may have all that is needed.
    quietly "${apt[@]}" update || true
    quietly "${apt[@]}" -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" ||
        die "cannot install the missing packages; $advice"
}

# Bazel's server outlives the command, and would hold open any pipe that it inherited. Send this
# function's output to a file.
run_bazel() (
    local descriptor
    for descriptor in /proc/self/fd/*; do
        descriptor=${descriptor##*/}
        [ "$descriptor" -le 2 ] || exec {descriptor}>&-
    done
    cd "$root" && exec bazel "$@" </dev/null
)

# Bazel does not notice by itself that an MPI has been installed or removed.
find_mpi_again() { quietly run_bazel sync --only=openmpi --only=mpich; }

# Builds the targets, and sets $built to the folder that holds them.
build() {
    say "building"
    quietly run_bazel build "$@" || die "the build failed"
    # shellcheck disable=SC2034 # For the caller.
    built=$(run_bazel info bazel-bin 2>/dev/null)
}
