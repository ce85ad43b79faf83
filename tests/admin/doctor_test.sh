#!/usr/bin/env bash
# colldctl keygen and doctor, with real daemons. It has a network and mounts of its own.
if [ "$EUID" -ne 0 ]; then
    echo "skipped: it needs root"
    exit
fi
[ -n "${IS_ISOLATED:-}" ] || IS_ISOLATED=1 exec unshare --net --mount "$0"
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
PATH=$PATH:/usr/sbin
ip link set lo up && mount -t sysfs sysfs /sys || exit

address_of() { COLLD_SOCKET=$PWD/$1.sock colldctl status --json | jq -r "${2:-.address}"; }

start_configured_daemon() {
    mkdir -p etc
    printf 'listen = lo:0\nquiet = yes\n' >etc/colld.conf
    colld --config etc/colld.conf &
    eventually test -S node.sock
}

# The clock of files is coarse.
change() { sleep 0.02 && touch "$1"; }

test_keygen_makes_a_private_key_and_keeps_an_old_one() {
    (umask 0 && colldctl keygen key && umask 777 && colldctl keygen other)
    expect_equal "$(stat -c '%a %s' key other | xargs)" '600 32 600 32'
    expect_status 1 cmp key other
    expect_status 0 colld --check-config --key-file key
    cp key copy
    expect_status 1 colldctl keygen key
    expect_match err 'key exists, and is kept'
    cmp key copy
    ln -s target link
    expect_status 1 colldctl keygen link
    [ ! -e target ] || fail "it followed the link"
    expect_status 1 colldctl keygen absent/key
    expect_match err 'absent/key \(No such file'
}

test_keygen_gives_the_key_to_a_user() {
    expect_status 0 colldctl keygen --owner nobody key
    expect_equal "$(stat -c %U key)" nobody
    expect_status 2 colldctl keygen --owner no-such-user other
}

test_no_daemon() {
    expect_status 1 colldctl doctor
    expect_match out "^problem +daemon +no daemon answers at $COLLD_SOCKET"
}

test_a_service_that_cannot_start() {
    mkdir -p etc/colld
    echo 'wokers = 2' >etc/colld/colld.conf
    expect_status 1 unshare --mount sh -c 'mount --bind etc /etc && mount -t tmpfs tmpfs /run &&
        COLLD_SOCKET= colldctl doctor'
    expect_match out '^ +Fix: systemctl restart colld'
    expect_match out '^problem +config +/etc/colld/colld.conf:1: .* did you mean workers'
}

test_a_key_that_is_missing_then_late() {
    start_configured_daemon
    expect_status 0 colldctl doctor
    expect_match out '^warning +key +the daemon has none'
    expect_match out '^ok +job '
    colldctl keygen etc/key
    expect_status 1 colldctl doctor
    expect_match out "^problem +key +$PWD/etc/key came after"
}

test_files_that_have_changed_since_the_start() {
    mkdir etc && colldctl keygen etc/key
    start_configured_daemon
    expect_status 0 colldctl doctor --json
    expect_equal "$(jq -r '.findings[] | select(.verdict != "ok") | .check' out)" device
    change etc/key && change etc/colld.conf
    expect_status 0 colldctl doctor
    expect_match out '^warning +key .* has changed'
    expect_match out '^warning +config .* has changed'
    chmod 640 etc/key
    expect_status 1 colldctl doctor
    expect_match out '^problem +key .* open to other users'
    rm etc/key
    expect_status 0 colldctl doctor
    expect_match out '^warning +key .* is gone'
}

test_a_low_limit() {
    (ulimit -n 256 && exec colld --quiet) &
    eventually test -S node.sock
    expect_status 0 colldctl doctor
    expect_match out '^warning +limits .* only 256 files'
}

test_an_rdma_port_that_is_not_used() {
    make_key key
    start_daemon node key
    mkdir -p class/infiniband/mlx5_0/ports/{1,2}
    echo '1: DOWN' >class/infiniband/mlx5_0/ports/1/state
    echo '4: ACTIVE' >class/infiniband/mlx5_0/ports/2/state
    expect_status 0 unshare --mount sh -c 'mount --bind class /sys/class && colldctl doctor'
    expect_match out '^warning +device .* mlx5_0:2 is active'
}

test_each_host_gets_its_own_verdict() {
    make_key key && make_key wrong
    start_daemon node key
    start_daemon good key
    start_daemon stranger wrong
    expect_status 0 colldctl doctor "$(address_of good)"
    expect_match out "^ok +peer .* at $(address_of good) .* data ports can be reached"
    expect_equal "$(grep -c $'\e' out)" 0

    expect_status 1 colldctl doctor --json "$(address_of stranger)" 127.0.0.1:9 $'\e:x' \
        "$(address_of good)" "$(address_of node)"
    jq -r '.findings[] | select(.check == "host") | "\(.verdict) \(.text) \(.fix)"' out >hosts
    expect_equal "$(cut -d ' ' -f 1 hosts | xargs)" 'problem problem problem ok ok'
    expect_match hosts "daemon's key.*copy one node's key"
    expect_match hosts '127.0.0.1:9: .*refused.*doctor there'
    expect_match hosts '^problem \?:x: '
}

test_a_firewall_that_stops_only_the_data() {
    make_key key
    start_daemon node key
    start_daemon other key
    local data
    data=$(address_of other '.setup.data_addresses[0]')
    nft "add table ip wall; add chain ip wall input { type filter hook input priority 0; };
        add rule ip wall input tcp dport ${data#*:} drop"
    expect_status 1 colldctl doctor "$(address_of other)"
    nft delete table ip wall
    expect_match out '^ok +host '
    expect_match out "^problem +peer .* $data, cannot be reached \(Connection timed out\)"
}

test_a_drained_node_is_told_in_an_administrators_words() {
    start_daemon node
    colldctl drain >/dev/null
    expect_status 1 colldctl doctor
    expect_match out '^problem +job +the daemon on .* is draining, and takes no new jobs$'
    expect_match out 'Fix: .*drain --cancel'
}

run_tests
