/* Reduction of many inputs into many outputs in one pass. */
#pragma once

#include "proto/collective.h"
#include "proto/error.h"

/* Elements are the user's type. A partial result may be wider (float32 for the 16-bit floats) and,
 * for an average, is still the sum. Only writing it as elements rounds and divides. */
enum form {
    FORM_PARTIAL,
    FORM_ELEMENTS,
    FORM_STREAMED, /* Elements of an output too large to be worth keeping in the cache. */

    /* These pour, and only the functions named so take them. */
    FORM_TAKEN,    /* A source that is zeroed once it has been read. */
    FORM_ADDED_32, /* A target of float32, to which the result is added. */
    FORM_ADDED_64,
};

static inline bool form_pours(enum form form) {
    return form >= FORM_TAKEN;
}

/* Any alignment is accepted. */
struct operand {
    void *data;
    enum form form;
};

struct kernel;

struct reducer {
    size_t element_bytes;
    size_t partial_bytes;
    bool converts;  /* Elements differ from a partial result. */
    size_t divisor; /* The number of ranks, which an average divides by. The caller sets it. */
    const struct kernel *kernel; /* NULL for a user's operation, for which the caller sets: */
    colld_reduce_fn *user_function;
    void *user_context;
};

/* Prepares for the type, operation and element_bytes of a reducing call. Refuses, by name, unknown
 * values and pairs that make no sense. It is on the path of every small call. */
colld_status reducer_init(struct reducer *reducer, const struct signature *signature,
                          struct error *error);

/* Writes ((sources[0] op sources[1]) op sources[2]) ... to every target, for `count` elements.
 * With one source it only converts. A target may be the same memory as a source of the same width;
 * no other overlap is allowed. The bits do not depend on alignment, on the processor, or on how a
 * fold is cut into calls that pass on a partial result. Any thread may call it; it allocates
 * nothing. */
void reduce_fold(const struct reducer *reducer, const struct operand *sources, size_t source_count,
                 const struct operand *targets, size_t target_count, size_t count);

/* memcpy, or with FORM_STREAMED a copy past the cache. libc does not know that another core will
 * read the result, and on some processors picks a way that is several times slower for that. Like
 * reduce_fold, it ends with the fence that orders streamed stores before later ones. */
void copy_bulk(struct operand to, const void *from, size_t bytes);

static inline void copy_cached(void *to, const void *from, size_t bytes) {
    copy_bulk((struct operand){to, FORM_ELEMENTS}, from, bytes);
}

/* reduce_fold for a sum of float32 or float64, with operands of any form. */
void pour_fold(const struct reducer *reducer, const struct operand *sources, size_t source_count,
               const struct operand *targets, size_t target_count, size_t count);

/* At least one of the two pours. */
void pour_bulk(struct operand to, struct operand from, size_t bytes);

/* copy_bulk with operands of any form. */
static inline void pour_or_copy(struct operand to, struct operand from, size_t bytes) {
    if (form_pours(to.form) || form_pours(from.form))
        pour_bulk(to, from, bytes);
    else
        copy_bulk(to, from.data, bytes);
}
