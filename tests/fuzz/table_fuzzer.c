/* Any text as a table and as COLLD_ALGORITHM. Whatever the selector then decides must be something
 * that ranks and lanes can act on unchecked. */
#include "colls/select/check.h"
#include "colls/select/selector.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/tape.h"

#include <string.h>

/* From the end of the input, so that any table is a seed. */
enum { SHAPE_BYTES = 8 };

static struct group_shape pick_shape(struct tape *tape) {
    uint32_t ranks = 1 + tape_number(tape) % MAX_RANKS;
    uint32_t nodes = 1 + tape_number(tape) % ranks;
    return (struct group_shape){.participants = {[GROUPING_NODES] = nodes,
                                                 [GROUPING_RUNS] = tape_byte(tape) ? ranks : nodes,
                                                 [GROUPING_RANKS] = ranks},
                                .ranks_per_node = divide_up(ranks, nodes)};
}

static void check_ranges(const struct choice *ranges, const struct group_shape *shape,
                         enum collective collective, bool ordered) {
    for (const struct choice *choice = ranges;; choice++) {
        assert(choice < ranges + MAX_CHOICE_RANGES);
        assert(choice == ranges || choice->max_bytes > choice[-1].max_bytes);
        assert(choice->chunk_bytes >= MIN_CHUNK_BYTES && choice->chunk_bytes <= MAX_CHUNK_BYTES);
        assert(choice->radix >= 2);
        assert(algorithm_family(choice->algorithm) == collectives[collective].family);
        assert(algorithm_serves(choice->algorithm,
                                shape_situation(shape, collective, ordered, choice->flat)));
        if (choice->max_bytes == UINT64_MAX)
            return;
    }
}

static void decide(const struct table *table, const struct group_shape *shape, const char *forced) {
    static struct choices choices;
    struct error error;
    if (selector_decide(table, shape, forced, &choices, &error) != COLLD_OK)
        return;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (int ordered = 0; ordered <= collectives[collective].reduces; ordered++)
            check_ranges(choices.ranges[collective][ordered], shape, collective, ordered);
}

static void check_flaw(const struct flaw *flaw, void *unused) {
    (void)unused;
    assert(flaw->kind < FLAW_KINDS && strlen(flaw->text) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static struct table *built_in;
    struct error error;
    if (!built_in)
        built_in = table_default(&error);
    struct tape end = {data + bytes - MIN(bytes, SHAPE_BYTES), MIN(bytes, SHAPE_BYTES)};
    struct group_shape shape = pick_shape(&end);

    struct table *table = table_parse("fuzzed", (const char *)data, bytes, &error);
    if (table) {
        decide(table, &shape, "");
        table_check(table, check_flaw, NULL);
        table_destroy(table);
    } else if (bytes < ALGORITHM_TEXT_BYTES) {
        char forced[ALGORITHM_TEXT_BYTES] = "";
        memcpy(forced, data, bytes);
        decide(built_in, &shape, forced);
    }
    return 0;
}
