/* Times loading a table of 100,000 rules, deciding for a group, and looking a call up. */
#include "colls/select/selector.h"

#include <stdio.h>
#include <stdlib.h>

enum { RULES = 100000, LOOKUPS = 20 * 1000 * 1000, RANKS = 64 };

/* It gives allreduce as many ranges as a collective may have, which is the slowest to search. */
static char *largest_table(size_t *bytes) {
    char *text;
    FILE *stream = open_memstream(&text, bytes);
    fprintf(stream, "%s %d\n", TABLE_FORMAT, TABLE_VERSION);
    for (int i = 0; i < RULES; i++)
        fprintf(stream, "allreduce nodes >= 2 bytes <= %d -> %s chunk=64K\n", i,
                i / (RULES / (MAX_CHOICE_RANGES - 4)) % 2 ? "ring" : "rabenseifner");
    fclose(stream);
    return text;
}

/* Each size depends on the lookup before, so that the processor cannot overlap or foresee them. */
static double lookup_ns(const struct choices *choices) {
    struct signature signature = {.element_bytes = 1, .collective = COLL_ALLREDUCE};
    volatile uint64_t hash = 0;
    uint64_t start_ns = now_ns();
    for (int i = 0; i < LOOKUPS; i++) {
        signature.count = hash % RULES;
        hash = hash_step(hash, choices_find(choices, &signature, RANKS)->max_bytes);
    }
    return (double)(now_ns() - start_ns) / LOOKUPS;
}

static bool measure(const char *name, const char *text, size_t bytes) {
    static struct choices choices;
    static const struct group_shape shape = {{4, 4, RANKS}, RANKS / 4};
    struct error error;
    uint64_t start_ns = now_ns();
    struct table *table = table_parse(name, text, bytes, &error);
    uint64_t loaded_ns = now_ns();
    bool decided = table && selector_decide(table, &shape, "", &choices, &error) == COLLD_OK;
    uint64_t decided_ns = now_ns();
    table_destroy(table);
    if (decided)
        printf("%-14s load %8.3f ms   decide for a group %7.3f ms   look up a call %5.1f ns\n",
               name, (double)(loaded_ns - start_ns) / NS_PER_MS,
               (double)(decided_ns - loaded_ns) / NS_PER_MS, lookup_ns(&choices));
    else
        fprintf(stderr, "%s\n", error.text);
    return decided;
}

int main(void) {
    static const char empty[] = TABLE_FORMAT " 1";
    size_t bytes;
    char *text = largest_table(&bytes);
    bool measured =
        measure(BUILT_IN, empty, sizeof empty - 1) && measure("100,000 rules", text, bytes);
    free(text);
    return !measured;
}
