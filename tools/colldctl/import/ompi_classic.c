/* The classic form: a stream of numbers, with a count before each list. Open MPI skips any other
 * character, and so would misread "64K". Here that is an error. */
#include "tools/colldctl/import/ompi.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define VERSION_2 "rule-file-version-2"
#define SEPARATORS " \t\r\f\v,;"

enum { COLLECTIVE_NUMBERS = 22 }; /* The last five are neighbourhood collectives. */

static const enum collective by_number[] = {
    COLL_ALLGATHER,      COLL_ALLGATHERV,
    COLL_ALLREDUCE,      COLL_ALLTOALL,
    COLL_ALLTOALLV,      COLL_ALLTOALLW,
    COLL_BARRIER,        COLL_BCAST,
    COLL_EXSCAN,         COLL_GATHER,
    COLL_GATHERV,        COLL_REDUCE,
    COLL_REDUCE_SCATTER, COLL_REDUCE_SCATTER_BLOCK,
    COLL_SCAN,           COLL_SCATTER,
    COLL_SCATTERV,
};

struct reader {
    struct import *import;
    const char *rest;
    int line;
    bool has_requests; /* A rule may have a fifth number. */
    uint64_t number;   /* Of the collective being read. */
};

static void skip_blanks(struct reader *reader) {
    for (;; reader->rest++, reader->line++) {
        reader->rest += strspn(reader->rest, SEPARATORS);
        if (*reader->rest == '#')
            reader->rest += strcspn(reader->rest, "\n");
        if (*reader->rest != '\n')
            return;
    }
}

static bool line_has_more(const struct reader *reader) {
    return !strchr("#\n", reader->rest[strspn(reader->rest, SEPARATORS)]);
}

static bool read_number(struct reader *reader, const char *what, uint64_t *value) {
    skip_blanks(reader);
    *value = 0;
    if (!*reader->rest)
        return import_fail(reader->import, "the file ends where %s should follow", what);

    reader->import->line = reader->line;
    size_t length = strcspn(reader->rest, SEPARATORS "#\n");
    char *end;
    *value = strtoull(reader->rest, &end, 0);
    if (!isdigit((unsigned char)*reader->rest) || end != reader->rest + length ||
        *value > INT64_MAX)
        return import_fail(reader->import, "expected %s, not \"%.*s\"", what, (int)MIN(length, 40),
                           reader->rest);
    reader->rest = end;
    return true;
}

/* A rule whose numbers are not together means that some count is wrong. Read as a stream, such a
 * file would give rules that nobody wrote. */
static bool read_rule(struct reader *reader, uint64_t index, uint64_t count,
                      struct ompi_rule *rule) {
    *rule = (struct ompi_rule){.size.max = UINT64_MAX};
    if (!read_number(reader, "a message size", &rule->size.min))
        return false;
    int line = reader->line;
    if (!read_number(reader, "an algorithm's number", &rule->number) ||
        !read_number(reader, "a fan-out", &rule->fan_out) ||
        !read_number(reader, "a segment size", &rule->segment_bytes))
        return false;
    if (reader->has_requests && line_has_more(reader) &&
        !read_number(reader, "a limit on requests", &rule->requests))
        return false;

    reader->import->line = line;
    if (reader->line > line && line_has_more(reader))
        return import_fail(reader->import,
                           "rule %" PRIu64 " of %" PRIu64 " should be here, but this is not its "
                           "four numbers; check the block's number of rules",
                           index + 1, count);
    return true;
}

static bool add_rule(struct reader *reader, const struct region *groups, int line,
                     const struct ompi_rule *rule) {
    reader->import->line = line;
    if (reader->number < ARRAY_LEN(by_number))
        return ompi_add(reader->import, by_number[reader->number], groups, rule);
    import_omit(reader->import, "colld has no neighbourhood collectives");
    return true;
}

/* A rule holds from its size up to the next rule's. With `groups` NULL they are only read. */
static bool read_rules(struct reader *reader, const struct region *groups) {
    uint64_t count;
    if (!read_number(reader, "the number of rules", &count))
        return false;
    struct ompi_rule rule = {0};
    int line = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct ompi_rule next;
        if (!read_rule(reader, i, count, &next))
            return false;
        int next_line = reader->import->line;
        if (i == 0 && next.size.min != 0)
            return import_fail(reader->import, "a block's first rule must be for message size 0");
        if (i > 0 && next.size.min <= rule.size.min)
            return import_fail(reader->import,
                               "message sizes must ascend, but %" PRIu64 " follows %" PRIu64,
                               next.size.min, rule.size.min);
        rule.size.max = next.size.min - 1;
        if (i > 0 && groups && !add_rule(reader, groups, line, &rule))
            return false;
        rule = next;
        line = next_line;
    }
    rule.size.max = UINT64_MAX;
    return count == 0 || !groups || add_rule(reader, groups, line, &rule);
}

/* A block holds from its group size up to the next block's, and the first also below its own. */
static bool read_blocks(struct reader *reader) {
    uint64_t count;
    uint64_t ranks = 0;
    if (!read_number(reader, "the number of group sizes", &count) ||
        (count > 0 && !read_number(reader, "a group size", &ranks)))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        struct reader block = *reader;
        uint64_t next = 0;
        if (!read_rules(reader, NULL) ||
            (i + 1 < count && !read_number(reader, "a group size", &next)))
            return false;
        if (i + 1 < count && next <= ranks)
            return import_fail(reader->import,
                               "group sizes must ascend, but %" PRIu64 " follows %" PRIu64, next,
                               ranks);
        struct region groups = region_of_all_calls();
        region_narrow(&groups, TRAIT_RANKS, i > 0 ? ranks : 1, next - 1);
        if (!read_rules(&block, &groups))
            return false;
        ranks = next;
    }
    return true;
}

bool ompi_read_classic(struct import *import, const char *text) {
    struct reader reader = {.import = import, .rest = text, .line = 1};
    import->line = 1;
    skip_blanks(&reader);
    reader.has_requests = strncmp(reader.rest, VERSION_2, strlen(VERSION_2)) == 0;
    reader.rest += reader.has_requests ? strlen(VERSION_2) : 0;

    uint64_t count;
    bool seen[COLLECTIVE_NUMBERS] = {false};
    if (!read_number(&reader, "the number of collectives", &count))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        if (!read_number(&reader, "a collective's number", &reader.number))
            return false;
        if (reader.number >= COLLECTIVE_NUMBERS || seen[reader.number])
            return import_fail(import, "collective %" PRIu64 " is %s", reader.number,
                               reader.number < COLLECTIVE_NUMBERS ? "listed twice" : "unknown");
        seen[reader.number] = true;
        if (!read_blocks(&reader))
            return false;
    }
    skip_blanks(&reader);
    import->line = reader.line;
    if (*reader.rest)
        import_omit(import, "the rest of the file, which is beyond its number of collectives");
    return true;
}
