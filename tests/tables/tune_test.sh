#!/usr/bin/env bash
# colldctl tune. No outcome here hangs on a close race: the table to beat is dozens of times too slow.
# shellcheck source=tests/tables/choices.sh
source tests/tables/choices.sh

write_slow_table() {
    printf 'colld-table 1\n# mine\nscan bytes > 16K -> chain chunk=1K\nbcast -> linear\n' >slow.table
}

test_a_clear_win_is_taken_and_the_rest_is_kept() {
    write_slow_table
    expect_status 0 colldctl run -n 2 --nodes 2 --table slow.table -- \
        colldctl tune --seconds 6 --max-bytes 64K -o new.table scan
    expect_match err '^\[ *[0-9.]+ s\] scan +64K .* take '
    expect_match new.table '^# mine$'
    expect_equal "$(colldctl explain scan --bytes 64K --table new.table --json | jq '.chunk_bytes >= 32768')" true
    expect_choices new.table <<'END'
bcast 8 --nodes 2 = linear
scan 65536 --nodes 3 = chain chunk=1K
END
    expect_equal "$(grep -c '<circle' new.table.svg)" 10
    expect_equal "$(echo new.*)" 'new.table new.table.svg'
}

test_a_score_shows_a_slow_table() {
    write_slow_table
    expect_status 0 colldctl run -n 2 --nodes 2 -- \
        colldctl tune --seconds 4 --max-bytes 48K --score built-in --score slow.table --json scan
    expect_equal "$(jq -c '[.cells[].bytes]' out)" '[768,3072,12288,49152]'
    expect_equal "$(jq '.cells[3].tables | .[1].ratio > .[0].ratio' out)" true
}

test_with_no_time_every_choice_is_kept() {
    expect_status 0 colldctl run -n 2 -- colldctl tune --seconds 0.000001 allreduce
    expect_match err 'time ran out for allreduce'
    expect_equal "$(colldctl table check tuned.table)" 'colld-table 1'
}

test_trouble_is_reported_before_the_work() {
    expect_status 1 colldctl run -n 2 -- colldctl tune -o missing/new.table
    expect_match err 'cannot write missing/new.table'
    expect_status 1 colldctl run -n 2 -- colldctl tune --table missing.table
    expect_match err 'missing.table: No such file'
    expect_status 1 colldctl tune
    expect_match err 'COLLD_JOB is not set'
    expect_status 2 colldctl tune --max-bytes 2G
}

run_tests
