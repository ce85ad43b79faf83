# shellcheck shell=bash
# Tests of whole programs. A test is a function named test_*; run_tests runs each in a subshell and
# a folder of its own, with colld and colldctl on the PATH.

programs=$PWD/tools/bin
PATH=$programs:$PATH

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# expect_status STATUS COMMAND...: leaves the command's output in the files out and err.
expect_status() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [ "$status" -eq "$1" ] || fail "status $status, not $1, from: ${*:2}" "$(cat out err)"
}

# expect_equal GOT WANTED
expect_equal() { [ "$1" = "$2" ] || fail "got:" "$1" "wanted:" "$2"; }

# expect_match FILE REGEX
expect_match() { grep -qE -- "$2" "$1" || fail "no line of $1 matches: $2" "$(cat "$1")"; }

# Repeats the command until it succeeds. The limit only keeps a failure from hanging.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || fail "this never came true: $*"
        sleep 0.02
    done
}

# start_daemon NAME [KEY_FILE]: its socket is $PWD/NAME.sock. It ends with the test.
start_daemon() {
    local network=()
    [ $# -eq 1 ] || network=(--key-file "$2" --listen 127.0.0.1:0 --device lo)
    colld --quiet --socket "$PWD/$1.sock" "${network[@]}" &
    eventually test -S "$1.sock"
}

make_key() { (umask 077 && head -c 32 /dev/urandom >"$1"); }

end_test() {
    local job
    for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
    wait
    rm -rf "$folder"
}

run_test() {
    set -e
    folder=$(mktemp -d /tmp/colld-test.XXXXXX) # Short, because sockets go in it.
    trap end_test EXIT
    cd "$folder"
    mkdir tmp
    # No test may find a daemon that the machine happens to run.
    export TMPDIR=$folder/tmp COLLD_SOCKET=$folder/node.sock
    "$1"
}

# Bazel's --test_filter selects tests by a regular expression.
run_tests() {
    local name status failures=0
    for name in $(compgen -A function test_ | grep -E -- "${TESTBRIDGE_TEST_ONLY:-.}"); do
        (run_test "$name") </dev/null # Inside a condition, bash would ignore set -e.
        status=$?
        if [ "$status" -eq 0 ]; then echo "ok $name"; else echo "FAILED $name"; fi
        failures=$((failures + (status != 0)))
    done
    [ "$failures" -eq 0 ]
}
