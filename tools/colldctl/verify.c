/* colldctl verify: proves the algorithms of the catalogue. */
#include "colls/verify/verify.h"
#include "colls/algorithms/catalogue.h"
#include "colls/algorithms/filter.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"

static const char help[] =
    "Usage: colldctl verify [-n RANKS] [--json] [COLLECTIVE [ALGORITHM]]\n"
    "Runs all ranks' plans on symbols, to prove that each algorithm gives the right result and\n"
    "cannot deadlock. It tries several roots and radixes, in place and not, and needs no "
    "daemon.\n\n"
    "  -n, --ranks RANKS   Only this many ranks, instead of 1 to 64 and some larger counts\n"
    "  --json              Print the report as JSON\n\n"
    "Example: colldctl verify -n 1000 allreduce rabenseifner\n";

static const char *outcome(const struct proof *proof) {
    return proof->cases > 0 ? verdict_name(proof->finding.verdict) : "skipped";
}

static void print_proof(int algorithm, const struct proof *proof) {
    printf("%-15s %-27s %-8s", family_name(algorithm_family(algorithm)), algorithm_name(algorithm),
           outcome(proof));
    if (proof->cases == 0)
        puts("(it does not serve this many ranks)");
    else if (proof->finding.verdict == VERDICT_PROVEN)
        printf("in %d case%s\n", proof->cases, proof->cases == 1 ? "" : "s");
    else
        printf(" with %d ranks, root %d and radix %d: %s\n", proof->team.size, proof->team.root,
               proof->team.radix, proof->finding.text);
}

static json_t *describe_proof(int algorithm, const struct proof *proof) {
    json_t *failure = NULL;
    if (proof->finding.verdict != VERDICT_PROVEN)
        failure = json_pack("{si si si ss}", "ranks", proof->team.size, "root", proof->team.root,
                            "radix", proof->team.radix, "text", proof->finding.text);
    return json_pack("{ss ss ss si so?}", "collective", family_name(algorithm_family(algorithm)),
                     "algorithm", algorithm_name(algorithm), "verdict", outcome(proof), "cases",
                     proof->cases, "failure", failure);
}

static int verify(struct filter filter, int ranks, bool as_json) {
    json_t *proofs = json_array();
    int failures = 0;
    for (int algorithm = 0; algorithm < algorithm_count(); algorithm++) {
        if (!filter_admits(filter, algorithm))
            continue;
        struct proof proof = verify_algorithm(algorithm, ranks);
        failures += proof.finding.verdict != VERDICT_PROVEN;
        if (as_json)
            json_array_append_new(proofs, describe_proof(algorithm, &proof));
        else
            print_proof(algorithm, &proof);
    }

    int status = EXIT_SUCCESS;
    if (as_json)
        status = cli_print_json(json_pack("{si sO}", "failures", failures, "algorithms", proofs));
    json_decref(proofs);
    return failures > 0 ? cli_fail("could not prove %d of the algorithms", failures) : status;
}

int command_verify(int argc, char **argv) {
    static const struct option options[] = {
        {"ranks", required_argument, NULL, 'n'}, {"json", no_argument, NULL, 'j'}, {0}};
    int ranks = 0;
    bool as_json = false;
    for (int option; (option = cli_next_option(argc, argv, "n:", options, help)) != -1;) {
        if (option == 'n')
            ranks = cli_number("--ranks", optarg, 1, MAX_VERIFIED_RANKS);
        else
            as_json = true;
    }

    struct filter filter;
    struct error error;
    if (!filter_parse(&filter, argc - optind, argv + optind, &error))
        return cli_usage_error("%s", error.text);
    return verify(filter, ranks, as_json);
}
