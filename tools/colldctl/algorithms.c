/* colldctl algorithms: the catalogue, with costs counted from the plans. */
#include "colls/algorithms/catalogue.h"
#include "colls/algorithms/filter.h"
#include "colls/verify/cost.h"
#include "colls/verify/verify.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/json_values.h"

#include <string.h>

static const char help[] =
    "Usage: colldctl algorithms [OPTIONS] [COLLECTIVE [ALGORITHM]]\n"
    "Lists the algorithms with their needs, their names in other libraries and their costs.\n"
    "ROUNDS is the longest chain of messages that wait for each other. MESSAGES and BYTES are the\n"
    "most that any one rank sends, or receives.\n\n"
    "  -n, --ranks RANKS   Count the costs for this many ranks (16)\n"
    "  --bytes BYTES       ... for a whole vector of this size (1048576)\n"
    "  --radix RADIX       ... with this radix, where one is used (2)\n"
    "  --json              Print the list as JSON\n\n"
    "Example: colldctl algorithms -n 48 allreduce\n";

struct query {
    struct filter filter;
    struct team team;
    long bytes;
    bool as_json;
};

static json_t *describe_needs(const struct algorithm_info *info) {
    json_t *needs = json_array();
    for (unsigned need = 1; need < NEEDS_END; need *= 2)
        if (info->needs & need)
            json_array_append_new(needs, json_string(need_name(need)));
    return needs;
}

static json_t *split_names(const char *names) {
    json_t *list = json_array();
    while (*names) {
        size_t length = strcspn(names, " ");
        json_array_append_new(list, json_stringn(names, length));
        names += length + (names[length] == ' ');
    }
    return list;
}

static json_t *describe_aliases(const struct algorithm_info *info) {
    json_t *aliases = json_object();
    for (enum library library = 0; library < LIBRARIES; library++)
        if (info->aliases[library])
            json_object_set_new(aliases, library_name(library),
                                split_names(info->aliases[library]));
    return aliases;
}

/* The cost is null if the algorithm does not serve the team. Returns NULL with `finding` set. */
static json_t *describe_cost(int algorithm, const struct query *query, struct finding *finding) {
    if (!algorithm_serves(algorithm, (struct situation){.participants = query->team.size}))
        return json_null();
    struct cost cost;
    if (!cost_count(algorithm, query->team, &cost, finding))
        return NULL;
    return json_pack("{si si sI}", "rounds", cost.rounds, "messages", cost.messages, "bytes",
                     (json_int_t)(cost.volume * query->bytes));
}

static json_t *describe_algorithm(int algorithm, const struct query *query,
                                  struct finding *finding) {
    const struct algorithm_info *info = algorithm_info(algorithm);
    return json_pack("{ss ss so ss? ss? so so}", "collective", family_name(info->family),
                     "algorithm", info->name, "needs", describe_needs(info), "neighbour",
                     info->neighbour, "radix", info->radix, "aliases", describe_aliases(info),
                     "cost", describe_cost(algorithm, query, finding));
}

static void print_names(const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++)
        printf("%s%s", i > 0 ? ", " : "", json_string_value(json_array_get(names, i)));
}

static void print_details(const json_t *row) {
    if (*text_field(row, "neighbour")) {
        printf("      %-10s", "needs");
        print_names(json_object_get(row, "needs"));
        printf("; otherwise %s runs\n", text_field(row, "neighbour"));
    }
    if (*text_field(row, "radix"))
        printf("      %-10s%s\n", "radix", text_field(row, "radix"));

    for (enum library library = 0; library < LIBRARIES; library++) {
        const json_t *names =
            json_object_get(json_object_get(row, "aliases"), library_name(library));
        if (!names)
            continue;
        printf("      %-10s", library_name(library));
        print_names(names);
        putchar('\n');
    }
}

static void print_rows(const json_t *rows, const struct query *query) {
    printf("Costs for %d ranks, %ld bytes and radix %d.\n", query->team.size, query->bytes,
           query->team.radix);
    const char *collective = "";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(collective, text_field(row, "collective")) != 0) {
            collective = text_field(row, "collective");
            printf("\n%-50s %7s %9s %12s\n", collective, "ROUNDS", "MESSAGES", "BYTES");
        }

        const json_t *cost = json_object_get(row, "cost");
        printf("  %-48s ", text_field(row, "algorithm"));
        if (json_is_null(cost))
            printf("%7s %9s %12s\n", "-", "-", "-");
        else
            printf("%7lld %9lld %12lld\n", integer_field(cost, "rounds"),
                   integer_field(cost, "messages"), integer_field(cost, "bytes"));
        print_details(row);
    }
}

static int list(const struct query *query) {
    json_t *rows = json_array();
    for (int algorithm = 0; algorithm < algorithm_count(); algorithm++) {
        struct finding finding = {.text = "out of memory"};
        if (filter_admits(query->filter, algorithm) &&
            json_array_append_new(rows, describe_algorithm(algorithm, query, &finding)) != 0) {
            json_decref(rows);
            return cli_fail("cannot describe %s: %s", algorithm_name(algorithm), finding.text);
        }
    }

    if (query->as_json)
        return cli_print_json(json_pack("{si sI si so}", "ranks", query->team.size, "bytes",
                                        (json_int_t)query->bytes, "radix", query->team.radix,
                                        "algorithms", rows));
    print_rows(rows, query);
    json_decref(rows);
    return EXIT_SUCCESS;
}

int command_algorithms(int argc, char **argv) {
    static const struct option options[] = {{"ranks", required_argument, NULL, 'n'},
                                            {"bytes", required_argument, NULL, 'b'},
                                            {"radix", required_argument, NULL, 'r'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    struct query query = {.team = {.size = 16, .radix = 2}, .bytes = MIB};
    for (int option; (option = cli_next_option(argc, argv, "n:", options, help)) != -1;) {
        if (option == 'n')
            query.team.size = cli_number("--ranks", optarg, 1, MAX_VERIFIED_RANKS);
        else if (option == 'b')
            query.bytes = cli_number("--bytes", optarg, 0, MIB * MIB);
        else if (option == 'r')
            query.team.radix = cli_number("--radix", optarg, 2, UINT8_MAX);
        else
            query.as_json = true;
    }

    struct error error;
    if (!filter_parse(&query.filter, argc - optind, argv + optind, &error))
        return cli_usage_error("%s", error.text);
    return list(&query);
}
