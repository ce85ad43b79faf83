/* Turns a TUNE string, and the radix settings that go with it, into rules. */
#include "tools/colldctl/import/ucc.h"

#include "colls/plan/array.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { USUAL_RADIX = 4 };

/* One collective, range of sizes and range of groups, from a rule that may list several. */
struct piece {
    const struct ucc_collective *kind;
    const char *algorithm;
    struct rule rule;
    int order;
};

struct tune {
    struct import *import;
    const struct ucc_settings *settings;
    int section;
    const struct region *groups;
    struct piece *pieces;
    int count;
};

static struct ucc_setting *find_setting(const struct tune *tune, const char *name) {
    struct ucc_setting *found = NULL;
    for (int i = 0; i < tune->settings->count; i++) {
        struct ucc_setting *setting = &tune->settings->items[i];
        if ((setting->section == 0 || setting->section == tune->section) &&
            strcasecmp(setting->name, name) == 0)
            found = setting;
    }
    return found;
}

/* "sra_knomial" of allreduce has ALLREDUCE_SRA_KN_RADIX, and "knomial" has ALLREDUCE_KN_RADIX. */
static struct ucc_setting *find_radix_setting(const struct tune *tune, const struct piece *piece) {
    char name[64];
    bool plain = strcasecmp(piece->algorithm, "knomial") == 0;
    snprintf(name, sizeof name, UCC_PREFIX "%s_%.3s%sKN_RADIX", piece->kind->name,
             plain ? "" : piece->algorithm, plain ? "" : "_");
    struct ucc_setting *setting = find_setting(tune, name);
    return setting ? setting : find_setting(tune, UCC_PREFIX "KN_RADIX");
}

/* Adds the part of `rule` that one item of a list of radixes covers. */
static bool add_for_radix(struct import *import, struct rule rule, char *item) {
    struct ucc_fields fields;
    if (!ucc_parse_fields(import, item, &fields))
        return false;
    if (!fields.score)
        return import_fail(import, "expected a radix, or a list such as 0-1k:host:4,1k-inf:host:2");
    if (isdigit((unsigned char)fields.score[0]))
        import_set_radix(import, &rule, strtoull(fields.score, NULL, 10));
    struct interval sizes = fields.sizes.items[0];
    return !fields.on_host || !region_narrow(&rule.conditions, TRAIT_BYTES, sizes.min, sizes.max) ||
           import_offer(import, &rule);
}

static bool add_for_radixes(struct import *import, const struct rule *rule,
                            struct ucc_setting *radixes) {
    int line = import->line;
    import->line = radixes->line;
    radixes->used = true;
    char *copy = strdup(radixes->value);
    bool added = copy || import_fail(import, "out of memory");
    for (char *rest = copy; added && rest;)
        added = add_for_radix(import, *rule, strsep(&rest, ","));
    free(copy);
    import->line = line;
    return added;
}

static bool add_piece(const struct tune *tune, struct piece *piece) {
    struct import *import = tune->import;
    const struct rule_list *list = &import->lists[piece->rule.collective];
    int count_before = list->count;
    bool has_radix =
        strcasestr(piece->algorithm, "knomial") || strcasecmp(piece->algorithm, "srg") == 0;
    struct ucc_setting *radixes = has_radix ? find_radix_setting(tune, piece) : NULL;
    if (has_radix)
        piece->rule.radix = USUAL_RADIX;
    if (piece->rule.collective == COLL_ALLGATHERV || piece->rule.collective == COLL_REDUCE_SCATTER)
        import_omit(import, "in %s every block counts as the largest, not as itself",
                    piece->kind->name);
    if (radixes && !add_for_radixes(import, &piece->rule, radixes))
        return false;
    return (list->count > count_before ? import_offer : import_add)(import, &piece->rule);
}

static bool keep_pieces(struct tune *tune, const struct ucc_fields *fields, struct piece piece) {
    for (int i = 0; i < fields->sizes.count * fields->ranks.count; i++) {
        struct interval sizes = fields->sizes.items[i / fields->ranks.count];
        struct interval ranks = fields->ranks.items[i % fields->ranks.count];
        piece.rule.conditions = *tune->groups;
        region_narrow(&piece.rule.conditions, TRAIT_BYTES, sizes.min, sizes.max);
        region_narrow(&piece.rule.conditions, TRAIT_RANKS, ranks.min, ranks.max);
        piece.order = tune->count;

        struct piece *pieces = array_grow(tune->pieces, tune->count, sizeof piece);
        if (!pieces)
            return import_fail(tune->import, "out of memory");
        tune->pieces = pieces;
        pieces[tune->count++] = piece;
    }
    return true;
}

static bool read_for_collective(struct tune *tune, const struct ucc_fields *fields,
                                const struct ucc_collective *kind) {
    char *end;
    uint64_t number = strtoull(fields->algorithm, &end, 10);
    struct piece piece = {.kind = kind, .algorithm = fields->algorithm};
    if (end > fields->algorithm && !*end)
        piece.algorithm = list_item(kind->algorithms, UCC_MOST_ALGORITHMS, number);
    if (kind->collective >= 0 && piece.algorithm) {
        piece.rule = import_rule(kind->collective, tune->groups);
        if (import_choose(tune->import, &piece.rule, piece.algorithm))
            return keep_pieces(tune, fields, piece);
    }
    import_omit(tune->import, "colld knows no algorithm @%s for %s", fields->algorithm, kind->name);
    return true;
}

static bool read_rule(struct tune *tune, char *text) {
    struct ucc_fields fields;
    if (!ucc_parse_fields(tune->import, text, &fields))
        return false;
    if (fields.score)
        import_omit(tune->import, "the score %s, which chooses among UCC's transports",
                    fields.score);
    bool turned_off = fields.score && strcmp(fields.score, "0") == 0;
    if (!fields.algorithm || !fields.on_host || turned_off)
        return true;
    for (int i = 0; i < UCC_COLLECTIVES; i++)
        if ((fields.collectives >> i & 1) &&
            !read_for_collective(tune, &fields, &ucc_collectives[i]))
            return false;
    return true;
}

/* UCC searches upwards, so a size at which two ranges meet belongs to the lower. */
static int piece_compare(const void *left, const void *right) {
    const struct piece *a = left;
    const struct piece *b = right;
    uint64_t a_min = a->rule.conditions.of[TRAIT_BYTES].min;
    uint64_t b_min = b->rule.conditions.of[TRAIT_BYTES].min;
    return a_min != b_min ? (a_min > b_min) - (a_min < b_min) : a->order - b->order;
}

bool ucc_read_tune(struct import *import, const struct ucc_settings *settings,
                   struct ucc_setting *tune, const struct region *groups) {
    struct tune work = {import, settings, tune->section, groups, NULL, 0};
    bool read = true;
    tune->used = true;
    for (char *rest = tune->value; read && rest;)
        read = read_rule(&work, strsep(&rest, "#"));
    if (work.count > 0)
        qsort(work.pieces, work.count, sizeof *work.pieces, piece_compare);
    for (int i = 0; read && i < work.count; i++)
        read = add_piece(&work, &work.pieces[i]);
    free(work.pieces);
    return read;
}
