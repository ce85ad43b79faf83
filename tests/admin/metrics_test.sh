#!/usr/bin/env bash
# The metrics of real daemons. prometheus_test.sh has Prometheus itself read them.
# shellcheck source=tests/admin/exporters.sh
source tests/admin/exporters.sh
idle_rank=$PWD/tests/admin/idle_rank

status_of() { curl -s --noproxy '*' -m 60 -o /dev/null -w '%{http_code}' "$@"; }

has_metric() { scrape "$1" | grep -qxF -- "$2"; }

test_no_port_is_opened_unless_asked_for() {
    start_daemon node
    expect_equal "$(ss -Hltnp | grep "pid=$!,")" ""
}

test_a_job_is_counted_but_not_named() {
    start_job_on_two_exporters $'secret"}\n'
    scrape node >page
    expect_match page '^colld_jobs\{state="running"\} 1$'
    expect_match page '^colld_ranks\{state="running"\} 1$'
    expect_match page '^colld_peers 1$'
    expect_match page '^colld_network_sent_bytes_total [1-9]'
    expect_match page '^colld_calls_total\{collective="allreduce",algorithm="[a-z_]+",level=".*"\} 3$'
    expect_match page '^colld_call_bytes_total\{collective="allreduce",.*\} 12$'
    expect_equal "$(grep secret page)" ""

    touch finish
    eventually has_metric node 'colld_jobs{state="running"} 0'
    expect_equal "$(scrape node | grep '^colld_call')" "$(grep '^colld_call' page)"
    has_metric node 'colld_jobs_failed_total 0'
}

test_a_failed_job_is_counted() {
    start_job_on_two_exporters train
    kill -KILL $!
    eventually has_metric node 'colld_jobs_failed_total 1'
}

is_waiting() { scrape node | grep -q '^colld_longest_wait_seconds [1-9]'; }

test_a_wait_and_a_drain_show() {
    start_exporter node
    has_metric node 'colld_longest_wait_seconds 0'
    COLLD_JOB=train COLLD_SIZE=2 COLLD_RANK=0 "$summing_rank" &
    # Its second rank joins, and then never calls.
    COLLD_JOB=train COLLD_SIZE=2 COLLD_RANK=1 "$idle_rank" &
    eventually is_waiting
    has_metric node 'colld_draining 0'
    expect_status 1 colldctl drain --timeout 1
    has_metric node 'colld_draining 1'
}

test_other_requests_are_refused() {
    start_exporter node
    local url
    url=http://$(exporter_address node)
    expect_equal "$(status_of -I "$url/metrics")" 200
    expect_equal "$(status_of "$url/")" 404
    expect_equal "$(status_of -X DELETE "$url/metrics")" 501
    expect_equal "$(status_of -X GET -d body "$url/metrics")" 413
    has_metric node 'colld_workers 1'
}

test_an_endless_request_is_cut_off() {
    start_exporter node
    local address status=0
    address=$(exporter_address node)
    (
        printf 'GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n'
        exec head -c 64M /dev/zero
    ) >"/dev/tcp/${address/://}" 2>/dev/null || status=$?
    [ "$status" -ne 0 ] || fail "the daemon took it all"
    has_metric node 'colld_workers 1'
}

holds_few_files() { [ "$(find "/proc/$1/fd" -type l 2>/dev/null | wc -l)" -le "$2" ]; }

test_idle_connections_neither_pile_up_nor_lock_out() {
    start_exporter node
    local address before idle
    address=$(exporter_address node)
    before=$(find "/proc/$!/fd" -type l | wc -l)
    # shellcheck disable=SC2034 # They stay open until the test ends.
    for _ in {1..300}; do exec {idle}<>"/dev/tcp/${address/://}"; done
    has_metric node 'colld_workers 1'
    holds_few_files $! $((before + 70)) || fail "the daemon holds them all"
}

test_a_busy_port_stops_the_start() {
    start_exporter node
    expect_status 1 colld --socket other.sock --metrics "$(exporter_address node)"
    expect_match err 'cannot serve metrics on .*Address already in use.*--metrics'
}

run_tests
