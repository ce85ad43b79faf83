#!/usr/bin/env bash
# When a package's upgrade restarts the daemon. systemctl is a stand-in; packages_test.sh has the
# real one.
# shellcheck source=tests/launch/hosts.sh
source tests/launch/hosts.sh
mkdir -p /run/systemd/system /run/colld
sed 's|@PREFIX@|/run|' tools/packaging/upgrade >"$programs/upgrade"
cat >"$programs/systemctl" <<'END'
#!/bin/sh
case $1 in
show) cat invocation ;;
restart) touch restarted ;;
esac
END
chmod +x "$programs"/{upgrade,systemctl}
set +e

start_service() {
    use_host_daemons
    colld --quiet --workers 1 &
    daemon=$!
    echo "$daemon" >invocation
    eventually test -S /run/colld/colld.sock
}

start_job() {
    COLLD_JOB=job COLLD_RANK=0 COLLD_SIZE=1 summing_rank over >sum &
    eventually test -s sum
}

expect_no_restart() {
    expect_status 0 upgrade after
    expect_match out 'was not restarted'
    test ! -e restarted
}

test_an_idle_daemon_is_restarted() {
    start_service
    upgrade before
    upgrade after
    test -e restarted
}

test_a_broken_off_upgrade_leaves_the_next_daemon_alone() {
    start_service
    upgrade before
    kill "$daemon" && wait "$daemon"
    start_service
    start_job
    expect_no_restart
}

test_a_broken_off_upgrade_does_not_count_for_the_next() {
    start_service
    upgrade before
    colldctl drain --cancel >/dev/null
    start_job
    upgrade before
    expect_no_restart
}

run_tests
