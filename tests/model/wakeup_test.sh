#!/usr/bin/env bash
# Usage: tests/model/wakeup_test.sh [SWITCH...]
# Has spin search every state of wakeup.pml. The protocol must lose no wake-up, and each broken
# variant of it must. With switches, it searches only that one configuration, for however long.
#
# Example: tests/model/wakeup_test.sh CALLS=2 NONBLOCKING_RANKS=2 RANKS_SHARE_A_BIT
set -euo pipefail

model=$(dirname "$(readlink -f "$0")")/wakeup.pml
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
status=0

# expect VERDICT SWITCH...
expect() {
    local wanted=$1 verdict=inconclusive
    shift
    spin "${@/#/-D}" -a "$model"
    cc -w -DSAFETY -DNOFAIR -o pan pan.c
    ./pan -E -n -m100000 -w22 >report || true
    if grep -q 'assertion violated (unreturned==0)' report; then
        verdict=stuck
    elif grep -q 'errors: 0' report && ! grep -qE 'too small|not completed' report; then
        verdict=sound
    fi
    echo "$verdict after $(awk '/states, stored/ { print $1 }' report) states: $*"
    [ "$verdict" = "$wanted" ] || { cat report && status=1; }
}

if [ $# -gt 0 ]; then
    expect sound "$@"
    exit "$status"
fi

blocking=(CALLS=2 NONBLOCKING_RANKS=0)
nonblocking=(CALLS=1 NONBLOCKING_RANKS=1)
expect sound "${blocking[@]}"
expect sound "${nonblocking[@]}" RANKS_SHARE_A_BIT
expect sound CALLS=1 NONBLOCKING_RANKS=0 SECOND_CALLER
expect stuck "${blocking[@]}" BROKEN_NO_SECOND_LOOK
expect stuck "${blocking[@]}" BROKEN_CLEAR_AFTER_RINGING
expect stuck "${blocking[@]}" BROKEN_BELL_READ_LATE
expect stuck "${blocking[@]}" BROKEN_NO_LAST_POLL
expect stuck "${nonblocking[@]}" BROKEN_NO_LOOK_FOR_THE_THREAD
exit "$status"
