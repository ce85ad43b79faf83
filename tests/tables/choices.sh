# shellcheck shell=bash
# Tests of what tables choose, as colldctl explain reports it.
# shellcheck source=tests/tools/harness.sh
source tests/tools/harness.sh

# import FORMAT FILE [OPTION...]: leaves a table with no flaws in my.table.
import() {
    expect_status 0 colldctl table import --from "$@"
    mv out my.table
    expect_status 0 colldctl table check --strict my.table
}

# expect_choices TABLE: each line of input is "COLLECTIVE BYTES [OPTION...] = CHOICE". The choice is
# written as in a rule, with the chunk only if TABLE chose it, or is "built-in".
expect_choices() {
    local call want words got
    while IFS='|' read -r call want; do
        read -ra words <<<"$call"
        got=$(colldctl explain "${words[0]}" "${words[@]:2}" --table "$1" --json |
            jq -r --argjson bytes "${words[1]}" 'last(.ranges[] | select(.min_bytes <= $bytes)) |
                if .rule.table == "built-in" then "built-in"
                elif .chunk_rule.table == "built-in" then .choice | sub(" chunk=.*"; "")
                else .choice end')
        expect_equal "$call = $got" "$call = $want"
    done < <(sed 's/ = /|/')
}
