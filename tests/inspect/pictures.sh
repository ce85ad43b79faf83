#!/usr/bin/env bash
# Draws docs/top.svg and docs/trace.svg from real jobs on three daemons. Run it as root, from the
# top of the checkout, after: bazel build //tools:programs //tests/inspect:straggler
docs=$PWD/docs
harness=$PWD/tests/tools/harness.sh
cd bazel-bin || exit
# shellcheck source=tests/tools/harness.sh
source "$harness"
straggler=$PWD/tests/inspect/straggler

# start_job NAME LATE_RANK STEP_US HOST...
start_job() {
    local rank=0 host
    for host in "${@:4}"; do
        COLLD_JOB=$1 COLLD_RANK=$rank COLLD_SIZE=$(($# - 3)) COLLD_SOCKET=$PWD/$host.sock \
            "$straggler" "$2" "$3" 2>/dev/null &
        rank=$((rank + 1))
    done
}

# The lines of a screen, which have tmux's codes for bold (1), dim (2), underline (4) and reverse (7).
draw_screen() {
    jq -Rrs 'split("\n")[:-1] | (length * 18 + 20) as $height |
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"740\" height=\"\($height)\"
 font-family=\"monospace\" font-size=\"13\"><rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"#1d2026\"/>",
        (to_entries[] | (.key * 18 + 24) as $y | .value as $line |
            def has($code): $line | test("\u001b\\[([0-9]+;)*\($code)m");
            ($line | gsub("\u001b\\[[0-9;]*m"; "") | sub(" +$"; "")) as $text | select($text != "") |
            (if has(7) then "<rect x=\"8\" y=\"\($y - 13)\" width=\"724\" height=\"18\" fill=\"#ddd\"/>"
             else "" end) +
            "<text x=\"12\" y=\"\($y)\" xml:space=\"preserve\" fill=\"\(
                if has(7) then "#1d2026" elif has(2) then "#888" else "#ddd" end)\"\(
                if has(1) then " font-weight=\"bold\"" else "" end)\(
                if has(4) then " text-decoration=\"underline\"" else "" end)>\($text | @html)</text>"),
        "</svg>"'
}

# 60 ms from near the end of a trace, with a row for each rank.
draw_trace() {
    jq -r '.traceEvents | (map(select(.ph == "X").ts) | max - 80000) as $start |
        def x: (. - $start) / 100 | [[., 0] | max, 600] | min | . * 10 | round / 10 + 130;
        def y: (. - 4) * 24 + 34;
        map(select(.name == "process_name").args.name) as $hosts |
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"740\" height=\"186\" font-family=\"sans-serif\"
 font-size=\"12\"><rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>",
        (range(6) | "<path d=\"M\(130 + . * 100) 10V180\" stroke=\"#ddd\"/><text x=\"\(134 + . * 100)\" y=\"22\" fill=\"#555\">\(. * 10) ms</text>"),
        (.[] | select(.name == "thread_name") |
            "<text x=\"12\" y=\"\(.tid | y + 14)\">\($hosts[.pid - 1] | @html), \(.args.name | sub(" [(].*"; ""))</text>"),
        (.[] | select(.ph == "X") | (.ts | x) as $left | ((.ts + .dur | x) - $left) as $width | select($width > 0) |
            "<rect x=\"\($left)\" y=\"\(.tid | y)\" width=\"\([$width * 10 | round / 10, 1] | max)\" height=\"20\" fill=\"\(
                if .name == "bcast" then "#e08a1e" else "#0b62c4" end)\"/>",
            (select($width > 64) | "<text x=\"\($left + 5)\" y=\"\(.tid | y + 14)\" fill=\"#fff\">\(.name)</text>")),
        "</svg>"'
}

test_pictures() {
    local host
    make_key key
    for host in n1 n2 n3; do
        unshare --uts sh -c "hostname $host && exec colld --quiet --socket $host.sock \
            --key-file key --listen 127.0.0.1:0 --device lo" &
        eventually test -S $host.sock
    done
    export COLLD_SOCKET=$PWD/n1.sock
    COLLD_ROOT=$(colldctl status --json | jq -r .address)
    export COLLD_ROOT
    start_job relax 0 20000 n1 n1
    sleep 1
    start_job solver 4 2000 n1 n1 n2 n2 n3 n3
    sleep 3
    tmux -f /dev/null -S tmux.sock new-session -d -x 90 -y 21 'colldctl top'
    sleep 2
    tmux -S tmux.sock capture-pane -p -e | draw_screen >"$docs/top.svg"
    tmux -S tmux.sock kill-server
    colldctl trace --json solver | draw_trace >"$docs/trace.svg"
}

run_tests
