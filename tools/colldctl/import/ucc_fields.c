#include "tools/colldctl/import/ucc_fields.h"

#include "colls/select/scanner.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const struct ucc_collective ucc_collectives[UCC_COLLECTIVES] = {
    {"allgather",
     COLL_ALLGATHER,
     {"knomial", "ring", "neighbor", "bruck", "sparbit", "linear", "batched"}},
    {"allgatherv", COLL_ALLGATHERV, {"ring", "knomial"}},
    {"allreduce", COLL_ALLREDUCE, {"knomial", "sra_knomial", "sliding_window", "dbt", "ring"}},
    {"alltoall", COLL_ALLTOALL, {"pairwise", "bruck", "onesided"}},
    {"alltoallv", COLL_ALLTOALLV, {"pairwise", "hybrid", "onesided"}},
    {"barrier", COLL_BARRIER, {"knomial"}},
    {"bcast", COLL_BCAST, {"knomial", "sag_knomial", "dbt"}},
    {"fanin", -1, {NULL}},
    {"fanout", -1, {NULL}},
    {"gather", COLL_GATHER, {"knomial"}},
    {"gatherv", COLL_GATHERV, {"linear"}},
    {"reduce", COLL_REDUCE, {"knomial", "dbt", "srg"}},
    {"reduce_scatter", COLL_REDUCE_SCATTER_BLOCK, {"ring", "knomial"}},
    {"reduce_scatterv", COLL_REDUCE_SCATTER, {"ring"}},
    {"scatter", COLL_SCATTER, {NULL}},
    {"scatterv", COLL_SCATTERV, {"linear"}},
};

enum field { COLLECTIVE_LIST, SIZE_LIST, MEMORY_LIST, GROUP_LIST, SCORE, ALGORITHM, UNKNOWN_FIELD };

static char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static bool parse_bound(const char *text, size_t length, uint64_t *value) {
    struct error ignored;
    struct scanner scanner = scanner_start(text, length, &ignored);
    *value = UINT64_MAX;
    return (scanner_accept(&scanner, "inf") || scanner_size(&scanner, value)) &&
           scanner_at_end(&scanner);
}

bool ucc_parse_range(const char *text, struct interval *range) {
    const char *dash = strchr(text, '-');
    const char *high = dash ? dash + 1 : text;
    return parse_bound(text, strcspn(text, "-"), &range->min) &&
           parse_bound(high, strlen(high), &range->max) && !interval_is_empty(*range);
}

static bool parse_ranges(struct import *import, char *list, struct ucc_ranges *ranges) {
    for (ranges->count = 0; list; ranges->count++) {
        const char *item = trim(strsep(&list, ","));
        if (ranges->count == UCC_MOST_RANGES)
            return import_fail(import, "a field may list at most %d ranges", UCC_MOST_RANGES);
        if (!ucc_parse_range(item, &ranges->items[ranges->count]))
            return import_fail(import, "expected a range such as 0-4k or 8-inf, not \"%s\"", item);
    }
    return true;
}

static bool starts_with_item(const char *list, const char *name) {
    return strncasecmp(list, name, strlen(name)) == 0 && strchr(", \t", list[strlen(name)]);
}

static int find_collective(const char *list) {
    for (int i = 0; i < UCC_COLLECTIVES; i++)
        if (starts_with_item(list, ucc_collectives[i].name))
            return i;
    return -1;
}

static bool starts_with_memory(const char *list) {
    static const char *const names[] = {"host", "cuda", "cuda_managed", "rocm", "rocm_managed"};
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (starts_with_item(list, names[i]))
            return true;
    return false;
}

static bool parse_collectives(struct import *import, char *list, unsigned *bits) {
    for (*bits = 0; list;) {
        const char *name = trim(strsep(&list, ","));
        int index = find_collective(name);
        if (index < 0)
            return import_fail(import, "UCC has no collective \"%s\"", name);
        *bits |= 1U << index;
    }
    return true;
}

static bool parse_memories(struct import *import, char *list, bool *on_host) {
    for (*on_host = false; list;) {
        const char *name = trim(strsep(&list, ","));
        if (!starts_with_memory(name))
            return import_fail(import, "UCC has no type of memory \"%s\"", name);
        if (strcasecmp(name, "host") == 0)
            *on_host = true;
        else
            import_omit(import, "choices for %s memory", name);
    }
    return true;
}

static enum field field_of(const char *text) {
    if (text[0] == '@')
        return ALGORITHM;
    if (text[0] == '[' && text[strlen(text) - 1] == ']')
        return GROUP_LIST;
    if (isdigit((unsigned char)text[0]) && strchr(text, '-'))
        return SIZE_LIST;
    if ((text[0] && !text[strspn(text, "0123456789")]) || strcasecmp(text, "inf") == 0 ||
        strcasecmp(text, "auto") == 0)
        return SCORE;
    if (starts_with_memory(text))
        return MEMORY_LIST;
    return find_collective(text) >= 0 ? COLLECTIVE_LIST : UNKNOWN_FIELD;
}

static bool parse_field(struct import *import, char *text, struct ucc_fields *fields) {
    switch (field_of(text)) {
    case COLLECTIVE_LIST:
        return parse_collectives(import, text, &fields->collectives);
    case SIZE_LIST:
        return parse_ranges(import, text, &fields->sizes);
    case MEMORY_LIST:
        return parse_memories(import, text, &fields->on_host);
    case GROUP_LIST:
        text[strlen(text) - 1] = '\0';
        return parse_ranges(import, text + 1, &fields->ranks);
    case SCORE:
        fields->score = text;
        return true;
    case ALGORITHM:
        fields->algorithm = text + 1;
        return true;
    default:
        return import_fail(import, "the field \"%s\" is unknown", text);
    }
}

bool ucc_parse_fields(struct import *import, char *text, struct ucc_fields *fields) {
    static const struct ucc_ranges everything = {{{0, UINT64_MAX}}, 1};
    *fields = (struct ucc_fields){UINT_MAX, everything, everything, .on_host = true};
    bool seen[UNKNOWN_FIELD + 1] = {false};
    while (text) {
        char *field = trim(strsep(&text, ":"));
        if (!*field)
            continue;
        if (seen[field_of(field)])
            return import_fail(import, "\"%s\" is a rule's second field of its kind", field);
        seen[field_of(field)] = true;
        if (!parse_field(import, field, fields))
            return false;
    }
    return true;
}
