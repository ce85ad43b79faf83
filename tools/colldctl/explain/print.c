#include "tools/colldctl/explain/print.h"

#include "colls/cost/profile.h"
#include "colls/select/rule.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/json_values.h"

#include <string.h>

static bool runs_no_algorithm(const json_t *decision) {
    return integer_field(decision, "participants") == 1;
}

static struct rule_text describe_choice(const json_t *decision) {
    struct rule_text result;
    const char *prefix = json_object_get(decision, "mpi_rule") ? TO_MPI ", or without MPI: " : "";
    const char *choice = text_field(decision, "choice");
    /* The options that also apply on one node come last. */
    const char *options =
        strstr(choice, " local=") ? strstr(choice, " local=") : strstr(choice, " chunk=");
    if (runs_no_algorithm(decision))
        snprintf(result.text, sizeof result.text, "%snode-local%s", prefix, options);
    else
        snprintf(result.text, sizeof result.text, "%s%s", prefix, choice);
    return result;
}

static void print_rule(const char *label, const json_t *rule) {
    if (rule)
        cli_print_line(stdout, "  %-10s%s:%lld: %s", label, text_field(rule, "table"),
                       integer_field(rule, "line"), text_field(rule, "text"));
}

static void print_fallbacks(const json_t *fallbacks) {
    for (size_t i = 0; i < json_array_size(fallbacks); i++) {
        const json_t *fallback = json_array_get(fallbacks, i);
        cli_print_line(stdout, "  %-10s%s gives way to %s: %s", "fallback",
                       text_field(fallback, "from"), text_field(fallback, "to"),
                       text_field(fallback, "reason"));
    }
}

static void print_reasons(const json_t *decision) {
    const json_t *rule = runs_no_algorithm(decision) ? NULL : json_object_get(decision, "rule");
    const json_t *local_rule = json_object_get(decision, "local_rule");
    const json_t *chunk_rule = json_object_get(decision, "chunk_rule");
    print_rule("mpi", json_object_get(decision, "mpi_rule"));
    print_rule("rule", rule);
    if (rule)
        print_fallbacks(json_object_get(decision, "fallbacks"));
    if (!json_equal(rule, local_rule))
        print_rule("local", local_rule);
    if (!json_equal(rule, chunk_rule))
        print_rule("chunk", chunk_rule);
}

static void print_level(const json_t *answer) {
    long long participants = integer_field(answer, "participants");
    if (runs_no_algorithm(answer))
        puts("  level     one node: shared memory, with no algorithm to choose");
    else if (strcmp(text_field(answer, "level"), level_names[true]) == 0)
        printf("  level     flat: among all %lld ranks\n", participants);
    else
        printf("  level     two-level: shared memory in each node, then among %lld %s\n",
               participants,
               participants == integer_field(answer, "nodes") ? "nodes" : "runs of ranks");
}

static void print_alternatives(const json_t *answer) {
    const json_t *alternatives = json_object_get(answer, "alternatives");
    const json_t *network = json_object_get(answer, "network");
    if (integer_field(answer, "participants") > MAX_PROFILED_PARTICIPANTS)
        printf("\nThere is no prediction for more than %d participants.\n",
               MAX_PROFILED_PARTICIPANTS);
    if (json_array_size(alternatives) == 0)
        return;

    printf("\nPredicted time between nodes, at %g us and %g Gbit/s:\n",
           real_field(network, "latency_us"), real_field(network, "link_gbit_per_s"));
    printf("  %12s  %6s  %8s  %7s  %s\n", "MICROSECONDS", "ROUNDS", "MESSAGES", "VOLUME", "CHOICE");
    for (size_t i = 0; i < json_array_size(alternatives); i++) {
        const json_t *row = json_array_get(alternatives, i);
        printf("%c %12.1f  %6lld  %8lld  %7.2f  %s\n", flag_field(row, "chosen") ? '*' : ' ',
               real_field(row, "predicted_us"), integer_field(row, "rounds"),
               integer_field(row, "messages"), real_field(row, "volume"),
               text_field(row, "choice"));
    }
}

static void print_range(const json_t *range) {
    struct rule sizes = rule_empty(0);
    bool bounded = json_is_integer(json_object_get(range, "max_bytes"));
    region_narrow(&sizes.conditions, TRAIT_BYTES, integer_field(range, "min_bytes"),
                  bounded ? (uint64_t)integer_field(range, "max_bytes") : UINT64_MAX);
    struct rule_text calls = rule_describe_calls(&sizes);
    const char *conditions = strchr(calls.text, ' ');
    printf("%-48s %s\n", describe_choice(range).text, conditions ? conditions + 1 : "all sizes");
    print_reasons(range);
}

void answer_print(const json_t *answer) {
    const json_t *ranges = json_object_get(answer, "ranges");
    for (size_t i = 0; i < json_array_size(ranges); i++)
        print_range(json_array_get(ranges, i));
    if (ranges)
        return;
    puts(describe_choice(answer).text);
    print_reasons(answer);
    print_level(answer);
    print_alternatives(answer);
}
