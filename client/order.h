/* Turns the arguments of any collective into an order: this rank's part of a call, checked. */
#pragma once

#include "colls/local/call.h"

/* One buffer as the user describes it. Unequal blocks have `counts`. */
struct buffer_arguments {
    const void *data;
    size_t count;
    const size_t *counts;
    const size_t *displacements; /* In bytes if there are `types`. */
    const colld_type *types;
};

struct arguments {
    enum collective collective;
    colld_type type;
    colld_op op;
    int root;
    struct buffer_arguments sides[SIDES];
};

struct order {
    struct recipe recipe;
    bool holds[SIDES];
    uint8_t *data[SIDES];
    uint64_t bytes[SIDES];      /* Up to the end of the last block. */
    struct span *blocks[SIDES]; /* If they are unequal. */

    /* The output takes the place of other blocks of the input, so nobody else may read that. */
    bool overwrites_input;
    /* The output would overtake even this rank's reading. It goes to `data`, then here. */
    uint8_t *final_output;
};

colld_status order_init(struct order *order, const struct arguments *arguments,
                        const struct charter *charter, uint32_t rank, struct error *error);
void order_fini(struct order *order);
