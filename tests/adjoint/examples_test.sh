#!/usr/bin/env bash
# The examples of derivatives.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh
heat_inverse=$PWD/examples/heat-inverse
seeding=$PWD/examples/seeding

test_the_seeds_give_what_the_guide_says() {
    expect_status 0 colldctl run -n 3 -- "$seeding"
    expect_equal "$(cut -d : -f 2 out | tr '\n' ,)" " 2 4 6, 2 4 6, 6 12 18, 26 38 50,"
}

# The largest difference between a pixel of the true field and one of PANEL.
largest_error() {
    tail -c $((3 * 96 * 96)) heat-inverse.pgm | od -An -v -tu1 -w$((3 * 96)) | awk -v panel="$1" '
        { for (j = 1; j <= 96; j++) if ((e = ($j - $(j + 96 * panel)) ^ 2) > most) most = e }
        END { print sqrt(most) }'
}

test_the_heat_is_recovered_alike_on_any_number_of_ranks() {
    expect_status 0 colldctl run -n 1 -- "$heat_inverse"
    expect_equal "$(grep -cE '^iteration [0-9]+ misfit [1-9]\.[0-9]{12}e[-+][0-9]+$' out)" 100
    awk 'NR == 1 { first = $4 } NR > 1 && $4 >= last { rose = 1 } { last = $4 }
        END { exit rose || last > first / 10000 }' out || fail "the misfit does not fall" "$(cat out)"
    [ "$(largest_error 1)" -gt 100 ] || fail "the observed field is as sharp as the true one"
    [ "$(largest_error 2)" -lt 32 ] || fail "a recovered pixel is off by $(largest_error 2)"
    mv out serial
    expect_status 0 colldctl run -n 5 --nodes 2 -- "$heat_inverse" parallel.pgm
    expect_equal "$(cat out)" "$(cat serial)"
    cmp heat-inverse.pgm parallel.pgm
}

test_an_image_that_cannot_be_written_is_refused_at_once() {
    expect_status 1 colldctl run -n 1 -- "$heat_inverse" absent/image.pgm
    expect_match err 'cannot write absent/image.pgm: No such file'
    expect_equal "$(cat out)" ""
}

run_tests
