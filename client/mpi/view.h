/* A buffer as MPI describes it, and the view of it that colld gets: blocks of plain bytes in host
 * memory. Functions that return an int return an MPI error code. */
#pragma once

#include "client/mpi/parcel.h"

#include <stdlib.h>

/* An array of counts or displacements, in either of MPI's widths. */
struct numbers {
    const void *values;
    bool wide;
};

#define NUMBERS(array) ((struct numbers){array, sizeof *(array) == sizeof(int64_t)})

static inline int64_t numbers_at(struct numbers numbers, int index) {
    return numbers.wide ? ((const int64_t *)numbers.values)[index]
                        : ((const int *)numbers.values)[index];
}

enum shape {
    ONE_BLOCK,
    EQUAL_BLOCKS,  /* One for each rank, as in the next two. */
    VARIED_BLOCKS, /* With `counts`, and `displacements` in elements. */
    TYPED_BLOCKS,  /* With `counts`, `types`, and `displacements` in bytes. */
};

struct buffer {
    enum shape shape;
    const void *base;
    MPI_Count count;
    MPI_Datatype type;
    struct numbers counts;
    struct numbers displacements;
    const MPI_Datatype *types;
};

/* For a view's arrays, so that a small group's call allocates nothing. */
struct room {
    size_t numbers[2 * 64];
};

/* All zero, it is the view of no buffer. */
struct view {
    char *data;     /* NULL if every block is empty. */
    size_t span;    /* From `data` to the end of the last block. */
    size_t bytes;   /* Of each block, if they are equal. */
    size_t *counts; /* Otherwise these give each block's bytes. */
    size_t *offsets;
    bool owns_arrays;      /* Then view_close frees them. */
    struct parcel *parcel; /* Set if `data` is a copy. The caller owns it. */
};

/* The general case. With `copy`, it makes a parcel even of a dense buffer. */
int view_build(struct view *view, const struct buffer *buffer, int ranks, bool copy);

/* The common case stays in registers only if its structures are neither pointed to nor copied as a
 * whole. */
SPECIALISED int view_open_slowly(struct view *view, const struct buffer *buffer, int ranks,
                                 bool copy) {
    struct buffer spilled = {buffer->shape,  buffer->base,          buffer->count, buffer->type,
                             buffer->counts, buffer->displacements, buffer->types};
    struct view built;
    int code = view_build(&built, &spilled, ranks, copy);
    *view = built;
    return code;
}

/* Blocks of one dense type in host memory. Returns false at anything unusual. */
SPECIALISED bool view_try_varied(struct view *view, const struct buffer *buffer, int ranks,
                                 size_t element_bytes, struct room *room) {
    if (2 * (size_t)ranks > ARRAY_LEN(room->numbers) || !buffer->counts.values ||
        !buffer->displacements.values)
        return false;
    size_t *counts = room->numbers, *offsets = counts + ranks;
    int64_t first = INT64_MAX, end = INT64_MIN;
    for (int i = 0; i < ranks; i++) {
        int64_t count = numbers_at(buffer->counts, i), place = numbers_at(buffer->displacements, i);
        if (count < 0)
            return false;
        counts[i] = (size_t)count * element_bytes;
        first = count > 0 ? MIN(first, place) : first;
        end = count > 0 ? MAX(end, place + count) : end;
    }
    if (first > end)
        return false;
    for (int i = 0; i < ranks; i++)
        offsets[i] =
            counts[i] ? (size_t)(numbers_at(buffer->displacements, i) - first) * element_bytes : 0;
    view->data = (char *)((uintptr_t)buffer->base + (uintptr_t)first * element_bytes);
    view->span = (size_t)(end - first) * element_bytes;
    view->counts = counts;
    view->offsets = offsets;
    return true;
}

/* `room` may be NULL unless the blocks are varied. */
SPECIALISED int view_open(struct view *view, const struct buffer *buffer, int ranks,
                          struct room *room) {
    bool is_varied = buffer->shape == VARIED_BLOCKS;
    const struct datatype *type = is_varied || buffer->count > 0 ? types_find(buffer->type) : NULL;
    if (!type || !type->layout.dense || buffer->base == MPI_IN_PLACE ||
        (gpu_is_possible && (is_varied || gpu_holding(buffer->base))) ||
        (is_varied && !view_try_varied(view, buffer, ranks, type->layout.bytes, room)))
        return view_open_slowly(view, buffer, ranks, false);
    if (!is_varied) {
        view->data = (char *)buffer->base;
        view->bytes = (size_t)buffer->count * type->layout.bytes;
        view->span = view->bytes * (buffer->shape == ONE_BLOCK ? 1 : (size_t)ranks);
    }
    return MPI_SUCCESS;
}

SPECIALISED int view_open_input(struct view *view, const struct buffer *buffer, int ranks,
                                struct room *room) {
    int code = view_open(view, buffer, ranks, room);
    if (view->parcel)
        view->parcel->is_input = true;
    return code;
}

SPECIALISED void view_close(struct view *view) {
    if (view->owns_arrays)
        free(view->counts);
}

SPECIALISED size_t view_block_bytes(const struct view *view, int block) {
    return view->counts ? view->counts[block] : view->bytes;
}

SPECIALISED bool views_overlap(const struct view *a, const struct view *b) {
    return (uintptr_t)a->data < (uintptr_t)b->data + b->span &&
           (uintptr_t)b->data < (uintptr_t)a->data + a->span;
}
