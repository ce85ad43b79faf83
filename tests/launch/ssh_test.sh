#!/usr/bin/env bash
# colldctl run --hosts, from node0. With the argument "sshd" it installs and uses a real one, and
# otherwise on_host stands in for ssh.
# shellcheck disable=SC2016 # The ranks' own shells expand the quoted scripts.
[ "${1:-}" != sshd ] || [ -n "${COLLD_TEST_HOSTS:-}" ] || (
    # shellcheck source=tools/common.sh
    source tools/common.sh
    install_missing openssh-server openssh-client
) || exit
# shellcheck source=tests/launch/hosts.sh
source tests/launch/hosts.sh

start_sshd() {
    local host
    mkdir /run/sshd /run/ssh
    ssh-keygen -q -t ed25519 -N "" -f /run/ssh/key
    echo "node* $(cat /run/ssh/key.pub)" >/run/ssh/known_hosts
    printf '%s\n' "IdentityFile /run/ssh/key" "UserKnownHostsFile /run/ssh/known_hosts" \
        "KexAlgorithms curve25519-sha256" >/run/ssh/config
    for host in node1 node2; do
        on node0 mount --bind /run/ssh/config /etc/ssh/ssh_config
        on "$host" /usr/sbin/sshd -f /dev/null -h /run/ssh/key -o PidFile=none -o UsePAM=yes \
            -o AuthorizedKeysFile=/run/ssh/key.pub
    done
}

# Like ssh, it starts afresh, prints a greeting, and leaves its command running when it is killed.
write_stand_in() {
    cat >"$programs/ssh" <<'END'
#!/bin/bash
while [[ $1 == -* ]]; do [ "$1" != -o ] || shift; shift; done
echo "Welcome to $1"
cd /
env -i PATH="$PATH" on_host "$@"
END
    chmod +x "$programs/ssh"
}

make_hosts 3
if [ "${1:-}" = sshd ]; then start_sshd; else write_stand_in; fi
set +e

run() { on node0 colldctl run "$@"; }

# A rank's script that leaves a process in another session, and says when it has.
spawn='setsid sleep 600 & touch up.$COLLD_RANK'

nothing_is_left() { ! pgrep -f '^sleep 600|colldctl.* run|colld --quiet' >/dev/null; }

# The launcher's pid becomes $job.
start_job() {
    on_host node0 "exec env --default-signal colldctl run --hosts node1,node2 $(printf '%q ' "${@:2}" \
        -- bash -c "$1; $spawn; while :; do wait; done")" >out 2>err &
    job=$!
    eventually test -e up.0 -a -e up.1
}

placement() {
    run "$@" -- sh -c 'echo "$COLLD_RANK $(hostname)"' | sort -n | sed 's/.* node//' | paste -s -d ,
}

test_the_hosts_own_daemons_serve_if_all_have_one() {
    use_host_daemons
    start_host_daemon node1 --key-file /run/key
    expect_status 0 run --hosts node1,node2 -n 3 -- summing_rank
    expect_sums 3 6
    expect_equal "$(cat err)" \
        "colldctl run: node2 has no daemon with a key, so the job gets private daemons"
    start_host_daemon node2 --key-file /run/key
    expect_status 0 run --hosts node1:2,node2:2 -- summing_rank
    expect_sums 4 10
    expect_equal "$(on node2 colldctl status --json | jq .counters.jobs_started)" 1
}

test_a_hostfile_places_the_ranks() {
    use_host_daemons
    local host
    for host in node0 node1 node2; do start_host_daemon "$host" --key-file /run/key; done
    printf '\xef\xbb\xbf# mine\r\nnode2 slots=2 max_slots=9\r\n\r\n  node0\t# here\r\nnode1:1\r\nNODE1' >hosts
    expect_equal "$(placement --hostfile hosts)" 2,2,0,1,1
    expect_equal "$(placement --hostfile hosts --placement round-robin)" 2,0,1,2,1
    expect_equal "$(placement --hosts node1:3,absent -n 2)" 1,1
    expect_equal "$(placement --hosts node1,node0 -n 5)" 1,1,1,0,0
}

test_arguments_variables_and_the_folder_stay_text() {
    local text=$'a  b\'"$(touch hit) `touch hit`;*\\\n\xff'
    mkdir "$text"
    cp "$programs"/colld* "$text"
    cd "$text"
    TEXT=$text$(printf '%099999d' 0) expect_status 0 on node0 ./colldctl run --hosts node1 -- \
        sh -c 'printf "%s|" "$@" "${PWD##*/}" "${TEXT%%0*}" "${#TEXT}"' - "" "$text" -n
    expect_equal "$(cat out)" "|$text|-n|$text|$text|$(($(printf %s "$text" | wc -c) + 99999))|"
}

test_input_and_output_arrive_whole() {
    head -c 1000000 /dev/urandom >data
    expect_status 0 run --hosts node2,node1 -- cat <data
    cmp data out
    expect_status 0 run --hosts node1 -- cat <&-
    expect_equal "$(yes | run --hosts node1 -- yes | head -n 1)" y
    nothing_is_left
}

test_a_failing_rank_ends_the_job_on_every_host() {
    expect_status 3 run --hosts node1,node2 -- bash -c "$spawn"'
        [ "$COLLD_RANK" = 1 ] || wait
        until [ -e up.0 ]; do sleep 0.01; done; echo last words; exit 3'
    expect_equal "$(cat out)" "last words"
    expect_match err '^colldctl run: rank 1 on node2 exited with status 3$'
    nothing_is_left
}

test_signals_reach_every_host() {
    start_job 'trap "touch heard.$COLLD_RANK" USR1'
    kill -USR1 "$job"
    eventually test -e heard.0 -a -e heard.1
    kill -TERM "$job"
    wait "$job" || expect_equal $? 143
    nothing_is_left
}

test_ctrl_c_on_a_terminal_leaves_nothing() {
    press_ctrl_c() { eventually test -e up.0 -a -e up.1 && printf '\003'; }
    echo "$spawn; exec sleep 600" >rank
    SHELL=/bin/sh expect_status 130 on node0 env --default-signal=INT script -qec \
        'exec colldctl run --hosts node0,node1 -- bash rank' /dev/null < <(press_ctrl_c)
    nothing_is_left
}

test_killing_colldctl_leaves_nothing() {
    start_job :
    kill -KILL "$job"
    eventually nothing_is_left
}

test_a_lost_agent_fails_the_job() {
    start_job :
    kill -KILL "$(pgrep --ns "$(cat /run/hosts/node2)" --nslist uts -x colldctl)"
    expect_status 1 wait "$job"
    eventually nothing_is_left
}

test_with_keep_going_the_job_outlives_a_host() {
    start_job 'trap "exit 0" USR1' --keep-going
    kill -KILL "$(pgrep --ns "$(cat /run/hosts/node2)" --nslist uts -x colldctl)"
    eventually grep -q 'rank 1 on node2 .*the others go on' err
    kill -USR1 "$job"
    wait "$job"
}

# It takes over a minute, and needs a real connection to cut.
if [ "${1:-}" = sshd ]; then
    test_a_cut_link_ends_both_sides() {
        start_job :
        on node2 ip link set eth0 down
        local status=0
        wait "$job" || status=$?
        eventually nothing_is_left
        on node2 ip link set eth0 up
        expect_equal "$status" 1
        expect_match err 'lost node2: the remote shell exited with status 255'
    }
fi

test_no_rank_starts_unless_every_host_can() {
    expect_status 1 run --hosts node1,absent -- touch started
    expect_match err 'cannot start on absent: the remote shell exited with status 255'
    expect_status 1 run --hosts node1,node2 --device no0 -- touch started
    expect_match err 'no running IPv4 interface matches no0'
    [ ! -e started ]
    expect_status 127 run --hosts node2 -- ./absent
    expect_match err '^colldctl run on node2: cannot run ./absent'
    eventually nothing_is_left
}

test_bad_hosts_are_named() {
    local arguments status message
    printf 'a\nb slot=2\n' >typo
    printf 'a\0b\0' >wide
    while IFS='|' read -r arguments status message; do
        # shellcheck disable=SC2086 # Each row holds several words.
        expect_status "$status" colldctl run --ssh false $arguments true
        expect_match err "$message"
    done <<'END'
--hosts=-oProxyCommand=x|2|expected a host's name, but found "-oProxy
--hosts a;b|2|expected a host's name
--hosts a,|2|expected a host's name, but found ""
--hosts a:0|2|slots from 1 to 1024, but found "0"
--hosts a:1024,a|2|at most 1024 slots
--hosts a:2,b:1 -n 4|2|3 slots, too few for 4 ranks
--hosts a:1,b:1 --placement 1,1|2|b has room for only 1
--hosts a -n 1025|2|a has room for only 1024
--hosts a --nodes 2|2|only for jobs on this machine
-n 1025|2|at most 1024 ranks
--hostfile typo|1|typo:2: expected slots=N .*"slot=2"
--hostfile wide|1|save it as UTF-8
--hostfile /dev/null|1|names no host
--hostfile absent|1|cannot read absent
END
}

run_tests
