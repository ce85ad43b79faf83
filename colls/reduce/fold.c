/* Cuts a fold into the pieces that its kernel takes. */
#include "colls/reduce/string_copy.h"
#include "colls/reduce/variants.h"
#include "colls/reduce/vector.h"

#include <alloca.h>

/* Two tiles, a source and a target fit in the first-level cache together. */
#define TILE_BYTES (8 * KIB)
/* Up to here, libc copies with vectors too. */
#define BULK_BYTES KIB
/* From here, a string instruction earns back its start. */
#define STRING_BYTES (8 * KIB)

static const struct operand *first_streamed(const struct fold *fold) {
    for (size_t t = 0; t < fold->target_count; t++)
        if (fold->targets[t].form == FORM_STREAMED)
            return &fold->targets[t];
    return NULL;
}

/* How many bytes of elements come before the first whole cache line of `target`. */
static size_t head_bytes(const struct kernel *kernel, const struct operand *target) {
    size_t bytes = -(uintptr_t)target->data % CACHE_LINE;
    if (target->form == FORM_PARTIAL && kernel->widening > 1)
        bytes /= kernel->widening;
    return bytes & -kernel->vector.lane_bytes;
}

/* Blocks start at a cache line of one target, so that its stores fill whole lines. That matters
 * most to a streamed one. Buffers from the same allocator usually line up with it. */
__attribute__((noinline)) static void fold_in_blocks(const struct kernel *kernel,
                                                     const struct fold *fold, size_t bytes) {
    const struct operand *streamed = first_streamed(fold);
    size_t begin = head_bytes(kernel, streamed ? streamed : fold->targets);
    size_t end = begin + ((bytes - begin) & -kernel->vector.block_bytes);
    if (begin > 0)
        kernel->vector.fold_lanes(fold, 0, begin);
    kernel->vector.fold_blocks(fold, begin, end);
    if (end < bytes)
        kernel->vector.fold_lanes(fold, end, bytes);
    if (streamed)
        stream_fence();
}

static void fold_in_registers(const struct kernel *kernel, const struct fold *fold, size_t bytes) {
    if (bytes < kernel->vector.block_bytes + CACHE_LINE)
        kernel->vector.fold_lanes(fold, 0, bytes);
    else
        fold_in_blocks(kernel, fold, bytes);
}

/* Given a single source, any kernel of bytes copies it. */
static const struct kernel *copying_kernel(void) {
    return (*fastest_kernels)[COLLD_BYTE][COLLD_BITWISE_OR];
}

void copy_bulk(struct operand to, const void *from, size_t bytes) {
    struct operand source = {(void *)from, FORM_ELEMENTS};
    if (bytes >= STRING_BYTES && to.form != FORM_STREAMED && string_copy)
        string_copy(to.data, from, bytes);
    else if (bytes > BULK_BYTES || to.form == FORM_STREAMED)
        fold_in_registers(copying_kernel(), &(struct fold){&source, 1, &to, 1, 1}, bytes);
    else if (bytes > 0)
        memmove(to.data, from, bytes); /* A rank can lie to a lane that its buffers are apart. */
}

/* A fold of inputs alone writes lines that it has not read, and that another core may hold. */
static bool gains_by_string_copy(const struct fold *fold) {
    for (size_t s = 0; s < fold->source_count; s++)
        if (fold->source_count > 1 && fold->sources[s].form == FORM_PARTIAL)
            return false;
    return string_copy && !first_streamed(fold);
}

static void copy_to_targets(const struct fold *fold, size_t offset, const void *result,
                            size_t bytes) {
    for (size_t t = 0; t < fold->target_count; t++) {
        char *to = (char *)fold->targets[t].data + offset;
        if (to != result)
            copy_cached(to, result, bytes);
    }
}

/* For a kernel that does not convert, so that a single source is its own result. */
__attribute__((noinline)) static void fold_then_copy(const struct kernel *kernel,
                                                     const struct fold *fold, size_t bytes) {
    if (fold->source_count == 1) {
        copy_to_targets(fold, 0, fold->sources[0].data, bytes);
        return;
    }
    _Alignas(CACHE_LINE) char tile[2 * TILE_BYTES];
    struct operand *sources = alloca(fold->source_count * sizeof *sources);
    struct fold part = {sources, fold->source_count, &(struct operand){tile, FORM_PARTIAL}, 1, 1};
    for (size_t offset = 0; offset < bytes; offset += sizeof tile) {
        size_t length = MIN(sizeof tile, bytes - offset);
        for (size_t s = 0; s < fold->source_count; s++)
            sources[s] = (struct operand){(char *)fold->sources[s].data + offset, FORM_PARTIAL};
        fold_in_registers(kernel, &part, length);
        copy_to_targets(fold, offset, tile, length);
    }
}

/* A run of operands that is folded in two aligned buffers, so that a user's function neither sees
 * a misaligned operand nor writes to a source. */
struct tile {
    char *total;
    char *spare;
    size_t offset;
    size_t count;
    size_t bytes;
};

static void tile_combine(const struct reducer *reducer, const struct fold *fold,
                         struct tile *tile) {
    colld_reduce_fn *combine =
        reducer->kernel ? reducer->kernel->scalar.combine : reducer->user_function;
    memcpy(tile->total, (const char *)fold->sources[0].data + tile->offset, tile->bytes);
    for (size_t s = 1; s < fold->source_count; s++) {
        char *right = tile->spare;
        memcpy(right, (const char *)fold->sources[s].data + tile->offset, tile->bytes);
        combine(tile->total, right, tile->count, reducer->user_context);
        tile->spare = tile->total;
        tile->total = right;
    }
}

/* Returns where the tile's elements are. The partial result stays in `total`. */
static const char *tile_finish(const struct kernel *kernel, size_t divisor, struct tile *tile) {
    kernel->scalar.normalise(tile->total, tile->count);
    if (!kernel->scalar.divide)
        return tile->total;
    memcpy(tile->spare, tile->total, tile->bytes);
    kernel->scalar.divide(tile->spare, tile->count, divisor);
    kernel->scalar.normalise(tile->spare, tile->count);
    return tile->spare;
}

static void tile_write(const struct fold *fold, const struct tile *tile, const char *elements) {
    for (size_t t = 0; t < fold->target_count; t++) {
        enum form form = fold->targets[t].form;
        char *to = (char *)fold->targets[t].data + tile->offset;
        copy_bulk((struct operand){to, form}, form == FORM_PARTIAL ? tile->total : elements,
                  tile->bytes);
    }
}

/* It takes only the stack that this call needs: at most two tiles, or two larger operands. */
__attribute__((noinline)) static void fold_in_tiles(const struct reducer *reducer,
                                                    const struct fold *fold, size_t count) {
    size_t per_tile = MIN(count, MAX(TILE_BYTES / reducer->element_bytes, 1));
    size_t capacity = round_up(per_tile * reducer->element_bytes, CACHE_LINE);
    char *stack = alloca(2 * capacity + CACHE_LINE);
    stack += -(uintptr_t)stack % CACHE_LINE;

    struct tile tile = {.total = stack, .spare = stack + capacity};
    for (size_t left = count; left > 0; left -= tile.count, tile.offset += tile.bytes) {
        tile.count = MIN(left, per_tile);
        tile.bytes = tile.count * reducer->element_bytes;
        tile_combine(reducer, fold, &tile);
        tile_write(fold, &tile,
                   reducer->kernel ? tile_finish(reducer->kernel, fold->divisor, &tile)
                                   : tile.total);
    }
}

void reduce_fold(const struct reducer *reducer, const struct operand *sources, size_t source_count,
                 const struct operand *targets, size_t target_count, size_t count) {
    if (target_count == 0)
        return;
    struct fold fold = {sources, source_count, targets, target_count, reducer->divisor};
    const struct kernel *kernel = reducer->kernel;
    if (!kernel && source_count == 1)
        kernel = copying_kernel();
    size_t bytes = count * reducer->element_bytes;
    if (!kernel || !kernel->vector.fold_lanes)
        fold_in_tiles(reducer, &fold, count);
    else if (bytes > STRING_BYTES && !reducer->converts && gains_by_string_copy(&fold))
        fold_then_copy(kernel, &fold, bytes);
    else
        fold_in_registers(kernel, &fold, bytes);
}

static const struct kernel *pouring_kernel(bool is_float32) {
    return (*fastest_kernels)[is_float32 ? COLLD_FLOAT32 : COLLD_FLOAT64][OP_POUR];
}

void pour_fold(const struct reducer *reducer, const struct operand *sources, size_t source_count,
               const struct operand *targets, size_t target_count, size_t count) {
    if (target_count > 0)
        fold_in_registers(pouring_kernel(reducer->element_bytes == sizeof(float)),
                          &(struct fold){sources, source_count, targets, target_count, 1},
                          count * reducer->element_bytes);
}

void pour_bulk(struct operand to, struct operand from, size_t bytes) {
    if (form_pours(to.form)) {
        fold_in_registers(pouring_kernel(to.form == FORM_ADDED_32),
                          &(struct fold){&from, 1, &to, 1, 1}, bytes);
        return;
    }
    for (size_t done = 0; done < bytes; done += 2 * TILE_BYTES) { /* It is zeroed in the cache. */
        size_t length = MIN(2 * TILE_BYTES, bytes - done);
        copy_bulk((struct operand){(char *)to.data + done, to.form}, (char *)from.data + done,
                  length);
        memset((char *)from.data + done, 0, length);
    }
}
