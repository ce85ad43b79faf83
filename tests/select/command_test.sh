#!/usr/bin/env bash
# colldctl table.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh

test_check_prints_the_normal_form() {
    printf 'colld-table 1\r\nAllreduce BYTES<=65536->rdb # small\r\n' >my.table
    expect_status 0 colldctl table check my.table
    expect_equal "$(cat out)" $'colld-table 1\nallreduce bytes <= 64K -> recursive_doubling'
}

test_check_prints_json() {
    printf 'colld-table 1\nreduce nodes>2 commutative=no -> linear chunk=4K\n' >my.table
    expect_status 0 colldctl table check --json my.table
    local rule='"line":2,"collective":"reduce","conditions":{"nodes":{"min":3},"commutative":false}'
    local choice='"algorithm":"linear","level":"node","radix":2,"chunk_bytes":4096'
    expect_equal "$(jq -c '{version, rules}' out)" "{\"version\":1,\"rules\":[{$rule,$choice}]}"
    expect_equal "$(jq -c '.warnings[0] | [.kind, .line]' out)" '["gap",2]'
}

test_warnings_fail_only_a_strict_check() {
    printf 'colld-table 1\nbcast -> chain\nbcast nodes > 4 -> binomial\n' >my.table
    expect_status 0 colldctl table check my.table
    expect_equal "$(cat err)" 'my.table:3: unreachable: earlier rules take every call that this one matches'
    expect_status 1 colldctl table check --strict my.table
}

test_shipped_tables_have_no_warnings() {
    expect_status 0 colldctl table check --strict built-in
    expect_status 0 colldctl table check --strict mvapich2-stampede
}

test_a_bad_table_is_status_1() {
    printf 'colld-table 1\nbcast -> chian\n' >my.table
    expect_status 1 colldctl table check my.table
    expect_match err 'my.table:2: .*did you mean chain\?'
}

test_the_default_table_passes_the_check() {
    colldctl table default >my.table
    expect_status 0 colldctl table check --json my.table
    expect_equal "$(cat out)" "$(colldctl table default --json)"
}

test_misuse_is_status_2() {
    expect_status 2 colldctl table
    expect_status 2 colldctl table check
    expect_status 2 colldctl table default extra
    expect_status 2 colldctl table frobnicate
    expect_status 0 colldctl table --help
}

run_tests
