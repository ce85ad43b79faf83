/* The node-local work on a chunk: filling the slot from the inputs, and draining it to the outputs.
 * The caller holds the right to the task, and can reach the buffers that it names. */
#pragma once

#include "colls/local/chunk.h"

/* Who is working. */
struct hands {
    uint32_t member;          /* Or NOBODY. */
    struct operand *operands; /* Room for 2 * (members + 1). */
};

/* Data movement: copies one member's input into its cells, unless its readers go straight to it.
 * Here and below, an input that pours is zeroed by the last task that needs it. */
void transfer_fill(const struct chunk *chunk, uint32_t member);

/* A turn in a reduction: folds the inputs of members [first, end) onto the partial result. */
struct turn {
    uint32_t first;
    uint32_t end;
    bool opens;   /* There is no partial result yet. */
    bool closes;  /* No turn follows. */
    bool on_left; /* The partial result is of later members. */
};
void transfer_fold(const struct chunk *chunk, struct turn turn, const struct hands *hands);

/* Whether the closing turn also writes every output that it can reach. */
static inline bool transfer_fold_delivers(const struct call *call) {
    return recipe_is_local(&call->recipe) && call->recipe.info->reduces &&
           call->recipe.info->family != FAMILY_SCAN;
}

void transfer_drain(const struct chunk *chunk, uint32_t member);

/* Computes the worker's own output of a direct call from the entries. */
void transfer_direct(const struct call *call, const struct hands *hands);

/* The same for equal blocks, which needs no open call: everything is where the signature says. */
void transfer_express(const struct board *board, uint64_t operation, const struct recipe *recipe,
                      const struct hands *hands, struct operand output);
