#include "client/overlap.h"

#include "client/last_error.h"

#include <stdlib.h>

struct interval {
    uint64_t start;
    uint64_t end;
    enum side side;
};

static bool is_ascending(const struct region *region) {
    uint64_t end = 0;
    for (uint32_t i = 0; region->blocks && i < region->block_count; i++) {
        if (region->blocks[i].bytes == 0)
            continue;
        if (region->blocks[i].offset < end)
            return false;
        end = region->blocks[i].offset + region->blocks[i].bytes;
    }
    return true;
}

static size_t list_intervals(const struct region *region, enum side side, struct interval *list) {
    struct span whole = {0, region->bytes};
    const struct span *blocks = region->blocks ? region->blocks : &whole;
    size_t count = 0;
    for (uint32_t i = 0; i < (region->blocks ? region->block_count : 1); i++) {
        uint64_t start = region->address + blocks[i].offset;
        if (blocks[i].bytes > 0)
            list[count++] = (struct interval){start, start + blocks[i].bytes, side};
    }
    return count;
}

static int compare_starts(const void *left, const void *right) {
    uint64_t a = ((const struct interval *)left)->start;
    uint64_t b = ((const struct interval *)right)->start;
    return (a > b) - (a < b);
}

static colld_status sweep(const struct interval *list, size_t count, struct error *error) {
    uint64_t reached[SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        enum side side = list[i].side;
        if (side == SIDE_OUT && list[i].start < reached[SIDE_OUT])
            return error_set(error, COLLD_ERR_INVALID,
                             "two blocks of the output overlap; check the displacements");
        if (list[i].start < reached[side == SIDE_IN ? SIDE_OUT : SIDE_IN])
            return error_set(error, COLLD_ERR_INVALID,
                             "the input and the output overlap; keep them apart, or pass the same "
                             "pointer for both to work in place");
        reached[side] = MAX(reached[side], list[i].end);
    }
    return COLLD_OK;
}

colld_status overlap_check(const struct region *input, const struct region *output,
                           struct error *error) {
    if (regions_are_apart(input, output) && is_ascending(output))
        return COLLD_OK;

    struct interval *list = malloc(2 * (size_t)output->block_count * sizeof *list);
    if (!list)
        return error_out_of_memory(error);
    size_t count = list_intervals(input, SIDE_IN, list);
    count += list_intervals(output, SIDE_OUT, list + count);
    qsort(list, count, sizeof *list, compare_starts);
    colld_status status = sweep(list, count, error);
    free(list);
    return status;
}
