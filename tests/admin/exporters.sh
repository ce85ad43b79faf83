# shellcheck shell=bash
# Daemons that serve metrics on the loopback interface.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
summing_rank=$PWD/tests/tools/summing_rank

# start_exporter NAME [OPTION...]
start_exporter() {
    colld --socket "$PWD/$1.sock" --workers 1 --metrics 127.0.0.1:0 "${@:2}" 2>"$1.log" &
    eventually test -S "$1.sock"
}

exporter_address() { sed -n 's|.*http://\(.*\)/metrics|\1|p' "$1.log"; }

scrape() { curl -sS --fail --noproxy '*' -m 60 "http://$(exporter_address "$1")/metrics"; }

# The daemons are "node" and "other". The job stays until the file "finish" exists, and $! is its
# rank on "node".
start_job_on_two_exporters() {
    make_key key
    start_exporter node --key-file key --listen lo:0
    start_exporter other --key-file key --listen lo:0
    COLLD_ROOT=$(colldctl status --json | jq -r .address)
    export COLLD_ROOT COLLD_JOB=$1 COLLD_SIZE=2
    COLLD_RANK=1 COLLD_SOCKET=$PWD/other.sock "$summing_rank" finish >rank1.out &
    COLLD_RANK=0 "$summing_rank" finish >rank0.out &
    eventually test -s rank0.out -a -s rank1.out
}
