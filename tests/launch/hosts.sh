# shellcheck shell=bash
# Hosts node0, node1, ... for tests of whole programs. Each has its own name, /run/colld, /dev/shm
# and link to a private bridge with no route out. The test script goes on in namespaces of its own,
# so whatever it starts ends with it. Without root it is skipped.

if [ -z "${COLLD_TEST_HOSTS:-}" ]; then
    if ! unshare --net --mount true 2>/dev/null; then
        echo "skipped: test hosts need root"
        exit 0
    fi
    COLLD_TEST_HOSTS=1 exec unshare --net --mount --pid --fork --mount-proc --kill-child \
        bash -c '"$@"; exit' init "$0" "$@"
fi

# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
set -e
mount -t tmpfs -o mode=755 tmpfs /run

# Other users may not be able to reach Bazel's folders.
programs=/run/bin
install -D -t "$programs" tools/bin/* tests/tools/summing_rank tests/launch/on_host
PATH=$programs:$PATH:/usr/sbin
as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)

add_host() {
    local name=node$1 address=192.0.2.$(($1 + 1)) holder
    echo "$address $name" >>/run/names
    unshare --net --mount --uts --ipc sh -ec "hostname $name; mount -t sysfs sysfs /sys
        mount -t tmpfs tmpfs /run/colld; mount -t tmpfs tmpfs /dev/shm
        echo \$\$ >/run/hosts/$name; exec sleep infinity" &
    holder=$!
    eventually test -s "/run/hosts/$name"
    ip link add name "port$1" master bridge0 up type veth peer name eth0 netns "$holder"
    on_host "$name" "ip link set lo up; ip address add $address/24 dev eth0; ip link set eth0 up"
}

make_hosts() {
    local index
    mkdir /run/hosts /run/colld
    echo "127.0.0.1 localhost" >/run/names
    mount --bind /run/names /etc/hosts
    ip link add name bridge0 up type bridge
    for ((index = 0; index < $1; index++)); do add_host "$index"; done
    for ((index = 0; index < $1; index++)); do
        eventually on_host "node$index" "grep -q up /sys/class/net/eth0/operstate"
    done
    make_key /run/key
    chown nobody /run/key
}

# on HOST COMMAND...
on() { on_host "$1" "exec $(printf '%q ' "${@:2}")"; }

# start_host_daemon HOST [OPTION...]: in the default place, until the shell that starts it ends.
start_host_daemon() {
    on_host "$1" "exec ${as_nobody[*]} colld --quiet --socket /run/colld/colld.sock ${*:2}" &
    eventually on "$1" test -S /run/colld/colld.sock
}

# expect_sums COUNT SUM: in the file out, from summing_rank.
expect_sums() { expect_equal "$(sort out | uniq -c | xargs)" "$1 sum $2"; }

# jobs_on HOST: the names of its daemon's jobs.
jobs_on() { on "$1" env -u COLLD_SOCKET colldctl status --json | jq -r '.jobs[].name' | sort; }

has_jobs() { [ "$(jobs_on "$1" | uniq | wc -l)" = "$2" ]; }

# Puts the daemons that start_host_daemon makes in place of the harness's own.
use_host_daemons() { unset COLLD_SOCKET; }
