# shellcheck shell=bash
# Debian machines in folders: entered with chroot, or booted with systemd on a network of their own.
# Nothing is ever mounted in the caller's namespace, so a folder can always be removed.

clean_environment=(env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive)

# make_root FOLDER: the release and mirror are this machine's.
make_root() {
    local release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # A field of apt's.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $release" | sed -n 1p)
    debootstrap --variant=minbase --include=systemd-sysv,iproute2,nftables,git,jq "$release" "$1" \
        "$mirror" >"$1.log" 2>&1 || fail "debootstrap failed" "$(tail "$1.log")"
    echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/unsafe-io"
    echo 'APT::Install-Recommends "false";' >"$1/etc/apt/apt.conf.d/no-recommends"
}

# inside FOLDER SCRIPT
inside() {
    # shellcheck disable=SC2016 # For the inner shell.
    unshare --mount --pid --fork sh -ec '
        mount --bind "$1" "$1"; mount -t proc proc "$1/proc"; mount -t sysfs -o ro sysfs "$1/sys"
        exec chroot "$@"' - "$1" "${clean_environment[@]}" bash -ec "$2"
}

# on HOST SCRIPT
on() {
    timeout --signal KILL 300 nsenter --all --target "$(pgrep -P "$(<"$1.pid")" -x systemd)" \
        "${clean_environment[@]}" bash -ec "$2"
}

is_up() { on "$1" 'systemctl --quiet is-active multi-user.target' 2>/dev/null; }

# Where systemd does not run outside, nothing gives each machine a control group of its own.
enter_own_cgroups() {
    local tree
    for tree in $(findmnt -n -o TARGET -t cgroup2; findmnt -n -o TARGET -t cgroup -O name=systemd); do
        mkdir "$tree/$1"
        echo "$tree/$1" >>cgroups
        echo 0 >"$tree/$1/cgroup.procs"
    done
}

# boot FOLDER NUMBER: starts a copy, as the host nNUMBER with the address 192.0.2.NUMBER.
boot() {
    local host=n$2 network=colld-$$-n$2 switch=colld-$$-switch options=()
    if [ ! -e networks ]; then
        ip netns add "$switch" && echo "$switch" >networks
        ip -n "$switch" link add name bridge0 up type bridge
    fi
    ip netns add "$network" && echo "$network" >>networks
    ip -n "$switch" link add name "$host" master bridge0 up type veth peer name eth0 netns "$network"
    ip -n "$network" address add "192.0.2.$2/24" dev eth0
    ip -n "$network" link set eth0 up
    ip -n "$network" link set lo up

    cp -a "$1" "$host"
    echo "$host" >"$host/etc/hostname"
    printf '127.0.0.1 localhost\n192.0.2.1 n1\n192.0.2.2 n2\n192.0.2.3 n3\n' >"$host/etc/hosts"
    (
        [ -d /run/systemd/system ] || { enter_own_cgroups "$network" && options=(--keep-unit); }
        exec systemd-nspawn --boot --directory "$host" --machine "$network" --hostname "$host" \
            --register=no --network-namespace-path "/run/netns/$network" --console=pipe \
            --capability=CAP_NET_ADMIN,CAP_IPC_LOCK --resolv-conf=off --link-journal=no "${options[@]}"
    ) >"$host.log" 2>&1 &
    echo $! >"$host.pid"
    eventually is_up "$host"
}

halt_all() {
    local file line
    for file in n?.pid; do [ ! -e "$file" ] || kill "$(<"$file")" || true; done
    wait
    [ ! -e networks ] || xargs -n 1 ip netns delete <networks
    rmdir "/run/systemd/nspawn/propagate/colld-$$"-n? 2>/dev/null || true
    [ ! -e cgroups ] || while read -r line; do find "$line" -depth -type d -delete; done <cgroups
}
