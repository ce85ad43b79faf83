#!/usr/bin/env bash
# What every command has in common, and the man pages and completion that are made from that.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
packaging=$PWD/tools/packaging
# shellcheck source=tools/packaging/completion.bash
source "$packaging/completion.bash"

# Calls a function with each command line that has a --help.
for_each_command() {
    local command action
    "$1" colld
    "$1" colldctl
    for command in $(_colld_verbs colldctl); do
        "$1" colldctl "$command"
        for action in $(_colld_verbs colldctl "$command"); do "$1" colldctl "$command" "$action"; done
    done
}

expect_manners() {
    expect_status 0 "$@" --help
    expect_equal "$(cat err)" ""
    expect_match out "^Usage: ${*:1:2}"
    sed -n '/^Example/,$p' out >example
    expect_match example "${*:1:2} *"
    expect_equal "$(awk 'length > 100' out)" ""

    expect_status 0 "$@" --version
    expect_equal "$(cat out)" "$1 $(colld --version | cut -d ' ' -f 2)"

    expect_status 2 "$@" --no-such-option
    expect_equal "$(cat out)" ""
    expect_match err 'no-such-option'
    expect_match err '--help'
}

test_every_command_has_help_an_example_a_version_and_a_usage_error() {
    for_each_command echo >commands
    expect_match commands '^colldctl table import$'
    for_each_command expect_manners
}

test_commands_that_need_a_daemon_fail_without_one() {
    local command
    for command in $(_colld_verbs colldctl | grep -xE 'status|why|top|trace|drain|doctor'); do
        expect_status 1 colldctl "$command"
    done
}

expect_page() {
    local name=${*:1:2} option
    [ $# -lt 3 ] || [ ! -e "man/man1/$1-$2-$3.1" ] || name=$*
    LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings -M "$PWD/man" "${name// /-}" >page 2>err
    expect_equal "$(cat err)" ""
    expect_match page "^ +${name// /-} . [a-z]"
    expect_equal "$(grep -cE '^(NAME|SYNOPSIS|DESCRIPTION|EXAMPLE|SEE ALSO)$' page)" 5
    for option in $("$@" --help | grep -oE -- '--[a-z-]+'); do expect_match page "$option"; done
}

test_every_command_has_a_man_page_with_all_its_options() {
    "$packaging/manual" "$programs" man
    for_each_command expect_page
    expect_page colld-private
}

# The last word is the one at the cursor.
completions() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _colld || true
    echo "${COMPREPLY[*]}"
}

test_completion() {
    expect_equal "$(completions colldctl veri)" verify
    expect_equal "$(completions colldctl table '')" 'check default import load'
    expect_equal "$(completions colldctl table import --t)" --two-level
    expect_equal "$(completions colldctl table check '')" ''
    expect_equal "$(completions colldctl run -n 2 --ra)" --ranks
    expect_equal "$(completions colldctl run -n 2 -- program --ra)" ''
    expect_equal "$(completions colld --c)" '--check-config --config --cpus'
    expect_equal "$(completions colld '')" ''
}

# Only Debian's inih has settings, such as that for longer lines.
test_the_programs_need_no_more_than_plain_inih() {
    expect_equal "$(nm -D "$programs"/colld{,ctl} | grep -o ' ini_.*' | sort -u)" ' ini_parse_stream'
    printf '[ppn=1-8%300s]\nUCC_TL_UCP_TUNE =%300s allreduce:@ring ; why\r\n' '' '' >conf
    expect_status 0 colldctl table import --from ucc conf
    expect_match out '^allreduce.* ring'
}

test_the_private_launcher_has_a_version() {
    expect_equal "$(colld-private --version)" "colld-private $(colld --version | cut -d ' ' -f 2)"
}

test_the_rpm_spec_has_this_version() {
    expect_match "$packaging/colld.spec" "^Version: +$(colld --version | cut -d ' ' -f 2)$"
}

run_tests
