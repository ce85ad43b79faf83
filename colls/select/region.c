#include "colls/select/region.h"

#include "proto/limits.h"

enum { MOST_SHAPES_TRIED = 1 << 14, DEEPEST_CUT = 4096 };

const char *const trait_names[TRAITS] = {
    [TRAIT_BYTES] = "bytes",
    [TRAIT_BLOCK_BYTES] = "block_bytes",
    [TRAIT_TOTAL_BYTES] = "total_bytes",
    [TRAIT_RANKS] = "ranks",
    [TRAIT_NODES] = "nodes",
    [TRAIT_RANKS_PER_NODE] = "ranks_per_node",
    [TRAIT_RANKS_POWER_OF_TWO] = "ranks_power_of_two",
    [TRAIT_NODES_POWER_OF_TWO] = "nodes_power_of_two",
    [TRAIT_BALANCED] = "balanced",
    [TRAIT_CONSECUTIVE] = "consecutive",
    [TRAIT_COMMUTATIVE] = "commutative",
    [TRAIT_IN_PLACE] = "in_place",
};

struct interval trait_domain(enum trait trait) {
    if (trait >= FIRST_PROPERTY)
        return (struct interval){0, 1};
    return (struct interval){trait < FIRST_COUNT ? 0 : 1, UINT64_MAX};
}

struct region region_of_all_calls(void) {
    struct region region;
    for (enum trait trait = 0; trait < TRAITS; trait++)
        region.of[trait] = trait_domain(trait);
    return region;
}

bool region_narrow(struct region *region, enum trait trait, uint64_t min, uint64_t max) {
    region->of[trait] = interval_meet(region->of[trait], (struct interval){min, max});
    return !interval_is_empty(region->of[trait]);
}

static bool regions_overlap(const struct region *a, const struct region *b) {
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (interval_is_empty(interval_meet(a->of[trait], b->of[trait])))
            return false;
    return true;
}

bool region_fits_group(const struct region *region, const struct group_shape *shape) {
    uint64_t ranks = shape->participants[GROUPING_RANKS];
    uint64_t nodes = shape->participants[GROUPING_NODES];
    const struct interval *allowed = region->of;
    return interval_contains(allowed[TRAIT_RANKS], ranks) &&
           interval_contains(allowed[TRAIT_NODES], nodes) &&
           interval_contains(allowed[TRAIT_RANKS_PER_NODE], shape->ranks_per_node) &&
           interval_contains(allowed[TRAIT_RANKS_POWER_OF_TWO], powerof2(ranks)) &&
           interval_contains(allowed[TRAIT_NODES_POWER_OF_TWO], powerof2(nodes)) &&
           interval_contains(allowed[TRAIT_BALANCED], nodes * shape->ranks_per_node == ranks) &&
           interval_contains(allowed[TRAIT_CONSECUTIVE],
                             shape->participants[GROUPING_RUNS] == nodes);
}

static uint64_t saturating_product(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Intervals that touch still do afterwards, and an open end stays open. */
static struct interval interval_times(struct interval interval, uint64_t factor) {
    uint64_t below = MIN(saturating_product(interval.min - 1, factor), UINT64_MAX - 1);
    return (struct interval){interval.min ? below + 1 : 0,
                             saturating_product(interval.max, factor)};
}

static struct interval interval_over(struct interval interval, uint64_t divisor) {
    return (struct interval){divide_up(interval.min, divisor),
                             interval.max == UINT64_MAX ? UINT64_MAX : interval.max / divisor};
}

struct interval region_bytes(const struct region *region, enum collective collective,
                             uint32_t ranks) {
    struct interval block = region->of[TRAIT_BLOCK_BYTES];
    struct interval total = region->of[TRAIT_TOTAL_BYTES];
    if (collective_is_per_rank(&collectives[collective]))
        block = interval_times(block, ranks);
    else
        total = interval_over(total, ranks);
    return interval_meet(region->of[TRAIT_BYTES], interval_meet(block, total));
}

/* The fullest node has from ranks / nodes, which alone can be balanced, to all that the other nodes
 * leave. So the two least values and both kinds of placement settle it. */
static bool fits_some_placement(const struct region *region, uint32_t ranks, uint32_t nodes) {
    uint64_t least = MAX(region->of[TRAIT_RANKS_PER_NODE].min, divide_up(ranks, nodes));
    uint32_t most = ranks - nodes + 1;
    uint32_t most_runs = nodes + (nodes > 1 && ranks > nodes);
    for (uint64_t fullest = least; fullest <= most && fullest <= least + 1; fullest++)
        for (uint32_t runs = nodes; runs <= most_runs; runs++)
            if (region_fits_group(region, &(struct group_shape){{nodes, runs, ranks}, fullest}))
                return true;
    return false;
}

/* Rules out, with no search, what holds for no number of ranks. */
static bool traits_agree(struct region *region, enum collective collective) {
    const struct collective_info *info = &collectives[collective];
    bool sizeless = collective_is_sizeless(collective);
    const struct interval *of = region->of;
    struct interval same = of[collective_is_per_rank(info) ? TRAIT_TOTAL_BYTES : TRAIT_BLOCK_BYTES];
    uint64_t most_ranks = saturating_product(of[TRAIT_NODES].max, of[TRAIT_RANKS_PER_NODE].max);
    bool one_run_a_node = of[TRAIT_NODES].max == 1 || of[TRAIT_RANKS_PER_NODE].max == 1;
    return region_narrow(region, TRAIT_BYTES, same.min, same.max) &&
           !(sizeless &&
             (of[TRAIT_BYTES].min || of[TRAIT_BLOCK_BYTES].min || of[TRAIT_TOTAL_BYTES].min)) &&
           region_narrow(region, TRAIT_COMMUTATIVE, !info->reduces, 1) &&
           region_narrow(region, TRAIT_IN_PLACE, 0, collective_shows_in_place(collective)) &&
           region_narrow(region, TRAIT_CONSECUTIVE, one_run_a_node, 1) &&
           region_narrow(region, TRAIT_BALANCED, one_run_a_node, 1) &&
           region_narrow(region, TRAIT_RANKS,
                         of[TRAIT_NODES].min + of[TRAIT_RANKS_PER_NODE].min - 1,
                         MIN(most_ranks, MAX_RANKS));
}

/* Raises a count to the least value that agrees with its property. */
static bool powers_agree(struct region *region, enum trait count, enum trait power_of_two) {
    struct interval *values = &region->of[count];
    if (!region_narrow(region, count, 1, MAX_RANKS))
        return false;
    while (!interval_is_empty(*values) &&
           !interval_contains(region->of[power_of_two], powerof2(values->min)))
        values->min++;
    return !interval_is_empty(*values);
}

bool region_is_possible(const struct region *region, enum collective collective) {
    struct region tight = *region;
    if (!powers_agree(&tight, TRAIT_NODES, TRAIT_NODES_POWER_OF_TWO) ||
        !traits_agree(&tight, collective) ||
        !powers_agree(&tight, TRAIT_RANKS, TRAIT_RANKS_POWER_OF_TWO))
        return false;

    int tried = 0;
    for (uint32_t ranks = tight.of[TRAIT_RANKS].min; ranks <= tight.of[TRAIT_RANKS].max; ranks++) {
        if (tried++ >= MOST_SHAPES_TRIED)
            return true;
        if (interval_is_empty(region_bytes(&tight, collective, ranks)))
            continue;
        struct interval nodes = interval_meet(
            tight.of[TRAIT_NODES],
            (struct interval){divide_up(ranks, tight.of[TRAIT_RANKS_PER_NODE].max), ranks});
        for (; !interval_is_empty(nodes); nodes.min++, tried++)
            if (fits_some_placement(&tight, ranks, nodes.min))
                return true;
    }
    return false;
}

static bool subtract_from(struct region rest, size_t first, int depth,
                          struct subtraction *subtraction);

/* Peels off what lies outside the taken region, one trait at a time, and goes on with each part. */
static bool subtract_one(struct region *rest, size_t index, int depth,
                         struct subtraction *subtraction) {
    for (int trait = TRAITS - 1; trait >= 0; trait--) {
        struct interval taken = subtraction->taken[index]->of[trait];
        struct region below = *rest;
        struct region above = *rest;
        if (taken.min > 0 && region_narrow(&below, trait, 0, taken.min - 1) &&
            !subtract_from(below, index + 1, depth + 1, subtraction))
            return false;
        if (taken.max < UINT64_MAX && region_narrow(&above, trait, taken.max + 1, UINT64_MAX) &&
            !subtract_from(above, index + 1, depth + 1, subtraction))
            return false;
        region_narrow(rest, trait, taken.min, taken.max);
    }
    return true;
}

static bool subtract_from(struct region rest, size_t first, int depth,
                          struct subtraction *subtraction) {
    size_t index = first;
    while (index < subtraction->taken_count && !regions_overlap(&rest, subtraction->taken[index]))
        index++;

    uint64_t steps = depth < DEEPEST_CUT ? index - first + TRAITS * TRAITS : UINT64_MAX;
    subtraction->steps_left -= MIN(steps, subtraction->steps_left);
    if (subtraction->steps_left == 0)
        return false;
    if (index < subtraction->taken_count)
        return subtract_one(&rest, index, depth, subtraction);
    return !region_is_possible(&rest, subtraction->collective) ||
           (subtraction->visit && subtraction->visit(&rest, subtraction->context));
}

bool region_subtract(const struct region *region, struct subtraction *subtraction) {
    return subtract_from(*region, 0, 0, subtraction);
}
