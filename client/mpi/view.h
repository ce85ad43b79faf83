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

/* All zero, it is the view of no buffer. */
struct view {
    char *data;     /* NULL if every block is empty. */
    size_t span;    /* From `data` to the end of the last block. */
    size_t bytes;   /* Of each block, if they are equal. */
    size_t *counts; /* Otherwise these give each block's bytes. view_close frees them. */
    size_t *offsets;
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

SPECIALISED int view_open(struct view *view, const struct buffer *buffer, int ranks) {
    const struct datatype *type =
        buffer->shape <= EQUAL_BLOCKS && buffer->count > 0 ? types_find(buffer->type) : NULL;
    if (!type || !type->layout.dense || buffer->base == MPI_IN_PLACE ||
        (gpu_is_possible && gpu_holding(buffer->base)))
        return view_open_slowly(view, buffer, ranks, false);
    view->data = (char *)buffer->base;
    view->bytes = (size_t)buffer->count * type->layout.bytes;
    view->span = view->bytes * (buffer->shape == ONE_BLOCK ? 1 : (size_t)ranks);
    return MPI_SUCCESS;
}

SPECIALISED int view_open_input(struct view *view, const struct buffer *buffer, int ranks) {
    int code = view_open(view, buffer, ranks);
    if (view->parcel)
        view->parcel->is_input = true;
    return code;
}

SPECIALISED void view_close(struct view *view) {
    if (view->counts)
        free(view->counts);
}

SPECIALISED size_t view_block_bytes(const struct view *view, int block) {
    return view->counts ? view->counts[block] : view->bytes;
}

SPECIALISED bool views_overlap(const struct view *a, const struct view *b) {
    return (uintptr_t)a->data < (uintptr_t)b->data + b->span &&
           (uintptr_t)b->data < (uintptr_t)a->data + a->span;
}
