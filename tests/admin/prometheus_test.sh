#!/usr/bin/env bash
# promtool checks the metrics, and a real Prometheus scrapes two daemons. It installs Prometheus.
# shellcheck source=tests/admin/exporters.sh
source tests/admin/exporters.sh

# Only unpacked: the package would start a service.
if ! command -v prometheus >/dev/null; then
    unpacked=$(mktemp -d)
    trap 'rm -rf "$unpacked"' EXIT
    (cd "$unpacked" && apt-get download prometheus && dpkg -x ./*.deb .) || exit
    PATH=$unpacked/usr/bin:$PATH
fi

test_promtool_accepts_the_page() {
    start_job_on_two_exporters train
    scrape node | promtool check metrics
}

# answer_is QUERY VALUE
answer_is() {
    local port
    port=$(ss -Hltnp | awk -v pid="pid=$server," 'index($0, pid) { sub(/.*:/, "", $4); print $4 }')
    [ "$(promtool query instant -o json "http://127.0.0.1:${port:-0}" "$1" 2>/dev/null |
        jq -r '.[0].value[1]')" = "$2" ]
}

test_prometheus_scrapes_two_daemons() {
    start_job_on_two_exporters train
    cat >prometheus.yml <<END
scrape_configs:
  - job_name: colld
    scrape_interval: 1s
    static_configs:
      - targets: ["$(exporter_address node)", "$(exporter_address other)"]
END
    prometheus --config.file prometheus.yml --storage.tsdb.path data --log.level error \
        --web.listen-address 127.0.0.1:0 &
    server=$!
    eventually answer_is 'sum(up{job="colld"})' 2
    eventually answer_is 'sum(colld_calls_total{collective="allreduce"})' 6
    eventually answer_is 'sum(colld_network_sent_bytes_total) - sum(colld_network_received_bytes_total)' 0
}

run_tests
