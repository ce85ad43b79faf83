/* A buffer as MPI describes it, and the view of it that colld gets: blocks of plain bytes.
 * Functions return an MPI error code. */
#pragma once

#include "client/mpi/call.h"
#include "client/mpi/types.h"

#include <stdint.h>
#include <stdlib.h>

enum shape {
    ONE_BLOCK,
    EQUAL_BLOCKS,  /* One for each rank, as in the next two. */
    VARIED_BLOCKS, /* With `counts`, and `displacements` in elements. */
    TYPED_BLOCKS,  /* With `counts`, `types`, and `displacements` in bytes. */
};

struct buffer {
    enum shape shape;
    int count;
    const void *base;
    MPI_Datatype type;
    const int *counts;
    const int *displacements;
    const MPI_Datatype *types;
};

/* All zero, it is the view of no buffer. */
struct view {
    char *data;     /* NULL if every block is empty. */
    size_t span;    /* From `data` to the end of the last block. */
    size_t bytes;   /* Of each block, if they are equal. */
    size_t *counts; /* Otherwise these give each block's bytes. view_close frees them. */
    size_t *offsets;
    struct parcel *parcel; /* Set if `data` is a copy. The caller owns it, and packs it. */
};

/* The general case. With `copy`, it makes a parcel even of a dense buffer. */
int view_build(struct view *view, const struct buffer *buffer, int ranks, bool copy);

/* The common case stays in registers only if its structures are neither pointed to nor copied as a
 * whole. */
SPECIALISED int view_open_slowly(struct view *view, const struct buffer *buffer, int ranks,
                                 bool copy) {
    struct buffer spilled = {buffer->shape,  buffer->count,         buffer->base, buffer->type,
                             buffer->counts, buffer->displacements, buffer->types};
    struct view built;
    int code = view_build(&built, &spilled, ranks, copy);
    *view = built;
    return code;
}

SPECIALISED int view_open(struct view *view, const struct buffer *buffer, int ranks) {
    const struct predefined_type *type =
        buffer->shape <= EQUAL_BLOCKS ? types_find(buffer->type) : NULL;
    if (!type || !type->layout.dense || buffer->count <= 0)
        return view_open_slowly(view, buffer, ranks, false);
    view->data = (char *)buffer->base;
    view->bytes = (size_t)buffer->count * type->layout.bytes;
    view->span = view->bytes * (buffer->shape == ONE_BLOCK ? 1 : (size_t)ranks);
    return MPI_SUCCESS;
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
