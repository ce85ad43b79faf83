#!/usr/bin/env bash
# Usage: tests/admin/packages_test.sh [FOLDER]
# Installs the packages, and the sources, on fresh Debian machines, and uses them as the manual says.
# It needs root, Debian's mirror, 5 GB and a quarter of an hour. FOLDER keeps the fresh machine and
# the packages for the next run, and $TESTBRIDGE_TEST_ONLY selects tests.
#
# Example: TESTBRIDGE_TEST_ONLY=lintian tests/admin/packages_test.sh /tmp/machines
# shellcheck disable=SC2016 # Scripts for other machines are quoted.
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/common.sh"
[[ $# -le 1 && ${1:-} != -* ]] || usage 2
[ "$EUID" -eq 0 ] || die "run this as root"
work=$(realpath -m -- "${1:-$(mktemp -d)}")
[ $# -eq 1 ] || trap 'rm -rf "$work"' EXIT
cd "$root" || exit
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
# shellcheck source=tests/admin/machines.sh
source tests/admin/machines.sh

install_missing debootstrap systemd-container lintian rpm iproute2 procps git
mkdir -p "$work"
compgen -G "$work/debs/*.deb" >/dev/null || tools/package "$work/debs" || exit
[ -d "$work/fresh" ] || make_root "$work/fresh"

# A fresh machine that has the packages in /debs, and what they need in apt's cache.
copy_machine_with_debs() {
    cp -a "$work/fresh" "$1"
    cp -r "$work/debs" "$1/debs"
    expect_status 0 inside "$1" 'apt-get update && apt-get install -y --download-only /debs/*.deb gcc libc6-dev pkgconf'
}

test_lintian_finds_no_error() { expect_status 0 lintian --fail-on error "$work"/debs/*.deb; cat out; }

test_rpmbuild_builds_the_spec() {
    expect_status 0 "$root/tools/package" --rpm .
    rpm -qp --queryformat '[%{FILENAMES} %{FILEFLAGS:fflags}\n]' colld-[0-9]*."$(uname -m)".rpm >files
    expect_match files '^/usr/bin/colld $'
    expect_match files '^/etc/colld/colld.conf cn$'
    expect_equal "$(find . -name '*.rpm' | wc -l)" 6
}

test_the_packages_run_a_job_and_leave_nothing() {
    copy_machine_with_debs machine
    expect_status 0 inside machine 'apt-get install -y /debs/*.deb gcc libc6-dev pkgconf'
    expect_status 0 inside machine 'systemd-analyze verify --man=no colld.service'
    expect_equal "$(cat out err)" ""
    expect_status 0 inside machine '
        cc /usr/share/colld/examples/conjugate_gradient.c $(pkg-config --cflags --libs colld-client) -lm
        colldctl keygen && runuser -u nobody -- colldctl run -n 5 --nodes 2 -- /a.out'
    expect_match out 'on 5 ranks: .*: correct$'
    expect_status 0 inside machine 'apt-get purge -y colld "libcolld-*"'
    expect_equal "$(find machine/{etc,usr} -name '*colld*')" ""
}

test_an_installation_outlives_its_clone() {
    cp -a "$work/fresh" machine
    git clone --quiet --bare --no-local "$root" machine/colld.git
    expect_status 0 inside machine 'git clone file:///colld.git /clone && /clone/tools/install /opt/colld'
    expect_match err 'left out'
    rm -rf machine/{clone,colld.git,root/.cache}
    trap 'halt_all; end_test' EXIT
    boot machine 1
    expect_status 0 on n1 'PATH=/opt/colld/bin:$PATH; export PKG_CONFIG_PATH=/opt/colld/lib/pkgconfig
        '"$(from_manual sysusers)"'
        colldctl keygen && systemctl restart colld
        colldctl doctor
        cc /opt/colld/share/colld/examples/conjugate_gradient.c $(pkg-config --cflags --libs colld-client) -lm
        runuser -u nobody -- colldctl run -n 3 -- /a.out'
    expect_match out 'on 3 ranks: .*: correct$'
}

pid_on() { on "$1" 'systemctl show --property MainPID --value colld'; }

has_job() { [ "$(on "$1" 'colldctl status --json' | jq -r '.jobs[].state')" = running ]; }

# start_rank RANK SIZE PROGRAM: on the host with the next number. It adds to $ranks. Its parent is
# a shell, since runuser and nsenter would stop when it does.
start_rank() {
    on "n$(($1 + 1))" "COLLD_JOB=trial COLLD_ROOT=n1 COLLD_RANK=$1 COLLD_SIZE=$2 \
        setpriv --reuid nobody $3; exit" >"rank$1.out" 2>&1 &
    ranks+=($!)
}

await_ranks() {
    local rank
    for rank in "${ranks[@]}"; do wait "$rank" || fail "a rank failed" "$(cat rank*.out)"; done
    ranks=()
}

# from_manual REGEX: the block of commands in docs/installing.md that matches.
from_manual() { awk -v RS='```' "/^sh\\n/ && /$1/ { print substr(\$0, 4); exit }" "$root/docs/installing.md" | grep .; }

allow_ssh() {
    expect_status 0 inside machine 'apt-get install -y openssh-server && mkdir -p ~/.ssh
        ssh-keygen -q -t ed25519 -N "" -f ~/.ssh/id_ed25519 && cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
        echo "n? $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >~/.ssh/known_hosts'
}

install_and_share_a_key() {
    local host
    for host in n1 n2 n3; do
        boot machine "${host#n}"
        expect_status 0 on $host "$(from_manual apt-get | sed -n 's/^apt-get/& -y/p')"
    done
    expect_status 0 on n1 'colldctl doctor; ss -Hltnp'
    expect_match out 'serves this node only'
    expect_equal "$(grep '"colld"' out)" ""
    expect_status 0 on n1 "$(from_manual scp)"
    cat out
    expect_match out '^0 problems, 0 warnings$'
    expect_status 0 on n1 'colldctl run --hosts n1:2,n2:2,n3 -- /solver && colldctl status --cluster'
    expect_match out 'on 5 ranks: .*: correct$'
}

add_an_interface() {
    on n3 'ip link add name eth1 up type veth peer name eth2; ip link set eth2 up
        ip address add 198.51.100.3/24 dev eth1; until ip link show eth1 | grep -q "state UP"; do sleep 0.1; done'
    expect_status 1 on n3 'systemctl restart colld'
    expect_status 1 on n3 'colldctl doctor'
    expect_match out 'several network interfaces .*--device'
    expect_status 0 on n3 'echo "device = eth0" >>/etc/colld/colld.conf && systemctl restart colld'
}

change_the_key() {
    local host
    for host in n1 n2 n3; do on $host 'mv /etc/colld/key /etc/colld/key.old'; done
    expect_status 0 on n1 'colldctl keygen && scp -p /etc/colld/key n2:/etc/colld/ && scp -p /etc/colld/key n3:/etc/colld/'
    for host in n1 n2 n3; do
        expect_status 0 on $host 'colldctl drain && systemctl restart colld && colldctl doctor n1 n2 n3'
    done
    for host in n1 n2 n3; do
        expect_status 0 on $host 'rm /etc/colld/key.old && systemctl restart colld && colldctl doctor n1 n2 n3'
    done
}

names_the_stopped_rank() { on n1 'colldctl why' | grep -q 'rank 1 (pid [0-9]* on n2, stopped)'; }

# The unit must leave the daemon able to see other users' processes.
ask_why() {
    start_rank 0 2 /summing_rank
    start_rank 1 2 /idle_rank
    eventually has_job n2
    local pid
    pid=$(on n2 'colldctl status --json' | jq '.jobs[0].ranks[0].pid')
    on n2 "kill -STOP $pid"
    eventually names_the_stopped_rank
    on n2 "kill -KILL $pid"
    wait "${ranks[@]}" || true
    ranks=()
}

run_behind_firewalls() {
    local host
    for host in n1 n2 n3; do
        on $host 'nft "add table ip wall; add chain ip wall input { type filter hook input priority 0; policy drop; };
            add rule ip wall input ct state established accept; add rule ip wall input iif lo accept;
            add rule ip wall input tcp dport 7471-7487 accept"'
        start_rank $((${host#n} - 1)) 3 /solver
    done
    await_ranks
    expect_match rank0.out 'on 3 ranks: .*: correct$'
    expect_status 0 on n1 'runuser -u nobody -- colldctl doctor n2 n3'
    expect_match out '^0 problems, 0 warnings$'
}

upgrade_with_and_without_a_job() {
    local busy idle settings
    on n1 'colldctl table default >/etc/colld/my.table; echo "table = my.table" >>/etc/colld/colld.conf'
    settings=$(cat n1/etc/colld/* | cksum) busy=$(pid_on n1) idle=$(pid_on n3)
    start_rank 0 2 '/summing_rank /finish'
    start_rank 1 2 '/summing_rank /finish'
    eventually has_job n1
    expect_status 0 on n1 'dpkg -i /debs/colld_*.deb /debs/libcolld-client*.deb'
    expect_match out 'colld was not restarted'
    expect_equal "$(pid_on n1)" "$busy"
    expect_equal "$(cat n1/etc/colld/* | cksum)" "$settings"
    expect_status 0 on n1 'colldctl doctor'
    expect_match out 'has been replaced since'
    expect_status 0 on n3 'dpkg -i /debs/colld_*.deb && colldctl doctor n1'
    [ "$(pid_on n3)" != "$idle" ] || fail "the idle daemon was not restarted"

    on n1 'colldctl drain && systemctl restart colld' >drain.out 2>&1 &
    local drain=$!
    touch n1/finish n2/finish
    await_ranks
    wait $drain
    expect_status 0 on n1 'systemctl reload colld && colldctl status && colldctl doctor n2 n3'
    expect_match out 'table +/etc/colld/my.table'
}

is_back() { [ "$(pid_on n2)" != "$1" ] && on n2 'systemctl --quiet is-active colld'; }

recover_from_a_crash() {
    local pid
    pid=$(pid_on n2)
    on n2 "kill -KILL $pid"
    eventually is_back "$pid"
    expect_status 0 on n1 'colldctl doctor n2 n3 && systemd-analyze security --threshold=30 colld.service'
    tail -n 1 out
}

test_three_hosts_under_systemd() {
    copy_machine_with_debs machine
    dpkg -x machine/debs/libcolld-client-dev_*.deb headers
    local program
    for program in examples/conjugate_gradient.c:solver tests/tools/summing_rank.c:summing_rank \
        tests/admin/idle_rank.c:idle_rank; do
        cc "$root/${program%:*}" -I headers/usr/include headers/usr/lib/*/libcolld-client.a -pthread -lm \
            -o "machine/${program#*:}"
    done
    trap 'halt_all; end_test' EXIT
    ranks=()
    allow_ssh
    install_and_share_a_key
    add_an_interface
    change_the_key
    run_behind_firewalls
    ask_why
    upgrade_with_and_without_a_job
    recover_from_a_crash
}

run_tests
