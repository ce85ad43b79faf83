#!/usr/bin/env bash
# The configuration file, --check-config, and what systemd is told.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
sample=$PWD/tools/packaging/colld.conf

settings_of() { colld --check-config "$@" | grep -v '^#'; }

# expect_mistake TEXT REGEX
expect_mistake() {
    printf '%b' "$1" >c
    expect_status 2 colld --check-config c
    expect_match err "$2"
}

test_a_daemon_follows_its_file_and_options_override_it() {
    mkdir etc
    make_key etc/key
    printf 'socket = ../node.sock\nlisten = lo:0\nworkers = 3\nquiet = yes\n' >etc/c
    COLLD_SOCKET=elsewhere colld --workers 2 --config etc/c --quiet=no 2>log &
    eventually grep -q ready log
    expect_equal "$(colldctl status --json | jq -c '[.lanes, .address[:10]]')" '[2,"127.0.0.1:"]'
    expect_status 0 colld --check-config etc/c
}

test_a_file_means_the_same_however_it_was_saved() {
    local text
    for text in 'workers=2\ncpus=0' \
        '\xef\xbb\xbf[colld]\r\nworkers = 2\r\n\r\ncpus = 0\r\n' \
        '# note\rworkers = 2\rcpus = 0\r' \
        '; note\n  workers\t= 2 # two\n\tcpus: 0 ; one\n' \
        "[Colld] # note\nWorkers = \"2\"\nCPUS = '0'  \n#$(printf '%0900d' 0)\n"; do
        printf '%b' "$text" >c
        expect_equal "$(settings_of c)" $'cpus = 0\nworkers = 2'
    done
}

test_each_mistake_is_named_with_its_line() {
    expect_mistake '\nwokers = 2' '^colld: error: c:2: unknown key "wokers"; did you mean workers\?$'
    expect_mistake 'key_file = k' 'did you mean key-file\?'
    expect_mistake 'colour = red' 'c:1: unknown key "colour"; .*--help'
    expect_mistake 'workers = 17' 'c:1: workers takes a number from 1 to 16, not "17"'
    expect_mistake 'workers = 1\nworkers = 2' 'c:2: workers is already set on line 1'
    expect_mistake 'key-file=a\nkey-file=b\nkey-file=c\nkey-file=d' 'c:4: key-file takes two keys'
    expect_mistake 'device =' 'c:1: device has no value'
    expect_mistake 'device = "lo' 'c:1: .* quote'
    expect_mistake 'quiet = maybe' 'yes or no'
    expect_mistake '[network]\n' 'c:1: unknown section \[network\]'
    expect_mistake '[colld] workers = 2' 'c:1: .* line of its own'
    expect_mistake "table = $(printf '%0300d' 0)" 'c:1: a setting can take'
    expect_mistake 'workers =\xc2\xa02' 'c:1: .* no-break space'
    expect_mistake 'w\0o\0' 'UTF-16'
    expect_mistake '\e[2J = 1' 'unknown key "\?\[2J"'
    expect_mistake 'workers 2\nquiet\ncpu = 1' 'c:1: expected NAME = VALUE'
    expect_equal "$(cut -d : -f 4 err | xargs)" '1 2 3'
}

test_a_value_that_an_option_overrides_is_still_checked() {
    echo 'workers = many' >c
    expect_status 2 colld --config c --workers 2
}

test_a_file_that_cannot_be_read_is_refused() {
    local file
    for file in absent . /dev/zero; do
        expect_status 2 colld --config "$file"
        expect_match err "cannot read the configuration $file "
    done
}

test_keys_beside_the_file_serve_unless_one_is_named() {
    mkdir etc
    echo 'device = lo' >etc/c
    expect_status 0 colld --check-config etc/c
    expect_match out 'With no key'
    make_key etc/key && make_key etc/key.old && make_key named
    expect_equal "$(settings_of etc/c | xargs)" 'key-file = etc/key key-file = etc/key.old device = lo'
    echo 'key-file = absent' >>etc/c
    expect_equal "$(settings_of etc/c --key-file named | xargs)" 'key-file = named device = lo'
}

# expect_no_start TEXT REGEX
expect_no_start() {
    printf '%b' "$1" >c
    expect_status 1 colld --check-config c
    expect_match err "$2"
}

test_the_check_finds_what_would_stop_a_start() {
    make_key key
    expect_no_start 'device = absent0' 'no running IPv4 interface matches absent0'
    expect_no_start 'device = lo\nlisten = 192.0.2.99' 'not an address of this host'
    expect_no_start 'workers = 3\ndata-ports = 7472-7473' '3 workers need a port each.* \(in c, '
    expect_no_start 'table = absent' 'absent.*No such file'
    expect_no_start 'cpus = all' 'cpus takes a list'
    chmod 644 key
    expect_no_start '' 'chmod 600'
}

test_the_sample_is_good_and_shows_every_setting() {
    cp "$sample" c
    expect_status 0 colld --check-config c
    expect_equal "$(sed -nE 's/^#?([a-z-]+) = .*/\1/p' c | sort)" \
        "$(colld --help | sed -nE '/^  --socket/,/^  --quiet/s/^  --([a-z-]+).*/\1/p' | sort)"
}

test_systemd_hears_of_readiness_life_and_the_end() {
    # shellcheck disable=SC2016 # Perl's variables.
    perl -MIO::Socket::UNIX -e '$| = 1; $s = IO::Socket::UNIX->new(Type => SOCK_DGRAM, Local => "notify");
        print -S "node.sock" ? "open" : "shut", " $m\n" while defined $s->recv($m, 4096)' >heard &
    eventually test -S notify
    NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=100000 start_daemon node
    eventually grep -q WATCHDOG=1 heard
    kill $!
    eventually grep -q STOPPING=1 heard
    expect_equal "$(head -n 1 heard)" 'open READY=1'
    expect_match heard "^STATUS=ready at $PWD/node.sock"
}

run_tests
