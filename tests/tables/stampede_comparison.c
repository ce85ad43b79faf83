/* Compares the table mvapich2-stampede with the thresholds in the TSV file that argv[1] names. */
#include "colls/select/selector.h"
#include "tests/support/rows.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

struct line {
    char collective[24], class[8], level[16], algorithm[48], extra[64], note[24];
    uint64_t min_bytes, max_bytes;
    uint32_t max_ranks;
    bool two_level;
};

static struct line lines[512];
static size_t line_count;
static struct table *table;

/* Where the table does not do what the line says. Each must come up at least once. */
static struct difference {
    const char *name;
    const char *collective;
    const char *mark; /* The line's note, or its algorithm. */
    size_t spared;    /* It does not apply to powers of two up to this many participants. */
    const char *want;
    size_t uses;
} differences[] = {
    {"a stub is the real algorithm", "allgather", "stub", 0, "recursive_doubling", 0},
    {"allgather keeps its last range", "allgather", "past_count", 0, "ring", 0},
    {"allreduce keeps its last range", "allreduce", "past_count", 0, "rabenseifner", 0},
    {"a node's routine is not for leaders", "allreduce", "wrong_level", 0, "recursive_doubling", 0},
    {"allreduce has no multicast", "allreduce", "multicast", 0, "recursive_doubling", 0},
    {"allgatherv doubles only powers of two", "allgatherv", "rec_doubling", MAX_RANKS, "bruck", 0},
    {"pairwise shifts off powers of two", "alltoall", "pairwise", MAX_RANKS, "pairwise_shift", 0},
    {"alltoall doubles only small powers of two", "alltoall", "rd", SMALL_TEAM, "bruck", 0},
};

static bool is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static bool read_lines(const char *path) {
    FILE *file = fopen(path, "r");
    char text[512], ranks[16], min[24], max[24], two_level[4];
    while (file && line_count < ARRAY_LEN(lines) && fgets(text, sizeof text, file)) {
        struct line *line = &lines[line_count];
        if (text[0] == '#' || sscanf(text, "%23s %7s %15s %15s %23s %23s %3s %47s %63s %23s",
                                     line->collective, line->class, ranks, line->level, min, max,
                                     two_level, line->algorithm, line->extra, line->note) != 10)
            continue;
        line->max_ranks = strtoul(ranks, NULL, 10);
        line->min_bytes = strtoull(min, NULL, 10);
        line->max_bytes = is(max, "inf") ? UINT64_MAX : strtoull(max, NULL, 10);
        line->two_level = is(two_level, "1");
        line_count += !is(line->algorithm, "mcst_wrap"); /* colld has no multicast. */
    }
    return file && fclose(file) == 0;
}

/* The first row that is large enough, or else the last; and in it, the first range that is, or else
 * the last. */
static const struct line *look_up_level(const char *level, const char *collective,
                                        const char *class, uint32_t ranks, uint64_t size) {
    const struct line *found = NULL;
    for (const struct line *line = lines; line < lines + line_count; line++) {
        if (!is(line->collective, collective) || !is(line->class, class) || !is(line->level, level))
            continue;
        if (!found || (line->max_ranks == found->max_ranks ? size > found->max_bytes
                                                           : found->max_ranks < ranks))
            found = line;
    }
    assert(found);
    return found;
}

static const struct line *look_up(const char *collective, const char *class, uint32_t ranks,
                                  uint64_t size) {
    return look_up_level("inter", collective, class, ranks, size);
}

static int expected_algorithm(const struct line *line, enum family family, uint32_t participants) {
    for (struct difference *one = differences; one < differences + ARRAY_LEN(differences); one++) {
        if (is(one->collective, line->collective) &&
            (is(one->mark, line->note) || is(one->mark, line->algorithm)) &&
            !(participants <= one->spared && powerof2(participants))) {
            one->uses++;
            return algorithm_find(family, one->want);
        }
    }
    char alias[64];
    size_t prefix = strncmp(line->algorithm, "two_level_", 10) == 0 ? 10 : 0;
    snprintf(alias, sizeof alias, "mvapich2:%s", line->algorithm + prefix);
    return algorithm_find(family, alias);
}

static void compare_parameters(const struct line *line, const struct choice *got) {
    const char *radix = strrchr(line->extra, '=');
    if (radix && is(algorithm_name(got->algorithm), "knomial"))
        assert_int_equal(got->radix, strtol(radix + 1, NULL, 10));
    if (is(line->collective, "bcast"))
        assert_int_equal(got->chunk_bytes == 8 * KIB, strstr(line->algorithm, "pipelined") != NULL);
}

static void compare_local_method(const char *collective, uint32_t ranks, uint64_t size,
                                 const struct choice *got) {
    const struct line *line = look_up_level("intra", collective, "any", ranks, size);
    assert_int_equal(got->local, strstr(line->algorithm, "shmem") ? LOCAL_DIRECT : LOCAL_SLICED);
}

static void compare_in_place(struct selector *selector, const char *class, uint32_t ranks,
                             uint64_t size, const struct choice *ordinary) {
    const struct line *line = look_up_level("in_place", "alltoall", class, ranks, size);
    selector_focus_in_place(selector, COLL_ALLTOALL, false);
    struct choice got = selector_at(selector, size * ranks).choice;
    bool swaps = size >= line->min_bytes && size <= line->max_bytes;
    assert_int_equal(got.algorithm,
                     swaps ? algorithm_find(FAMILY_ALLTOALL, "inplace_swap") : ordinary->algorithm);
}

static void compare_call(enum collective collective, const char *class, uint32_t ranks,
                         uint64_t size) {
    const struct collective_info *info = &collectives[collective];
    uint32_t per_node = MAX(strtoul(class, NULL, 10), 1);
    uint32_t nodes = ranks / per_node;
    const struct line *line = look_up(info->name, class, ranks, size);
    /* A two-level allgather ignores its algorithm, and runs an allgatherv among the nodes. */
    int want = collective == COLL_ALLGATHER && line->two_level
                   ? expected_algorithm(look_up("allgatherv", "any", nodes, size * per_node),
                                        info->family, nodes)
                   : expected_algorithm(line, info->family, ranks);

    struct error error;
    struct selector *selector =
        selector_create(table, &(struct group_shape){{nodes, nodes, ranks}, per_node}, "", &error);
    selector_focus(selector, collective, false);
    bool is_block = collective_is_per_rank(info) && !info->reduces;
    struct choice got = selector_at(selector, is_block ? size * ranks : size).choice;
    if (collective == COLL_ALLTOALL)
        compare_in_place(selector, class, ranks, size, &got);
    if (collective == COLL_ALLREDUCE || collective == COLL_REDUCE)
        compare_local_method(info->name, ranks, size, &got);
    selector_destroy(selector);
    if (got.algorithm != want || got.flat == line->two_level)
        fail_msg("%" PRIu64 " bytes on %u ranks, class %s: got %s, not %s", size, ranks, class,
                 choice_describe(collective, &got).text, line->algorithm);
    compare_parameters(line, &got);
}

static const struct row {
    const char *name;
    enum collective collective;
} rows[] = {
    {"allgather", COLL_ALLGATHER}, {"allgatherv", COLL_ALLGATHERV},
    {"allreduce", COLL_ALLREDUCE}, {"alltoall", COLL_ALLTOALL},
    {"bcast", COLL_BCAST},         {"gather", COLL_GATHER},
    {"reduce", COLL_REDUCE},       {"reduce_scatter", COLL_REDUCE_SCATTER},
    {"scatter", COLL_SCATTER},
};

/* Each line's bound on bytes and on ranks, one step below and one above. */
static void boundaries_agree(void **state) {
    const struct row *row = *state;
    int compared = 0;
    for (const struct line *line = lines; line < lines + line_count; line++) {
        if (!is(line->collective, row->name))
            continue;
        uint32_t step = MAX(strtoul(line->class, NULL, 10), 1);
        uint64_t bound = line->max_bytes == UINT64_MAX ? 64 * MIB : line->max_bytes;
        const uint64_t sizes[] = {
            1, bound - 1, bound, bound + 1, MAX(line->min_bytes, 2) - 1, MAX(line->min_bytes, 1)};
        for (uint32_t ranks = MAX(line->max_ranks - step, step); ranks <= line->max_ranks + step;
             ranks += step)
            for (size_t i = 0; i < ARRAY_LEN(sizes); i++, compared++)
                compare_call(row->collective, line->class, ranks, sizes[i]);
    }
    assert_true(compared > 100);
}

static void difference_came_up(void **state) {
    assert_true(((const struct difference *)*state)->uses > 0);
}

int main(int argc, char **argv) {
    struct error error;
    table = table_load("mvapich2-stampede", &error);
    bool failed = argc != 2 || !table || !read_lines(argv[1]) || RUN_ROWS(rows, boundaries_agree) ||
                  RUN_ROWS(differences, difference_came_up);
    table_destroy(table);
    return failed;
}
