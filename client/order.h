/* Turns the arguments of any collective into an order: this rank's part of a call, checked. */
#pragma once

#include "colls/local/call.h"

#include <stdlib.h>

/* Up to here, a copy into the entry costs less than any other way of sharing an input. */
#define SMALL_BYTES (32 * KIB)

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
    bool pours;
    bool spreads;    /* A bcast whose root has an output too. */
    bool is_own;     /* The library makes the call for itself, so it cannot be declined. */
    uint32_t window; /* For a fence, its window's number. */
};

struct order {
    struct recipe recipe;
    bool in_place;     /* As tables see it. */
    uint8_t pour_flag; /* For its entry, or 0. */
    bool holds[SIDES];
    uint8_t *data[SIDES];
    uint64_t bytes[SIDES];      /* Up to the end of the last block. */
    struct span *blocks[SIDES]; /* If they are unequal. */

    uint64_t packed_input_bytes; /* Without the gaps between its blocks. */
    uint64_t agreed_input_bytes; /* The same on all members, unless sizes are private. */
    bool small;                  /* Enough so for ENTRY_SMALL, unless the table says otherwise. */

    /* The output takes the place of other blocks of the input, so nobody else may read that. */
    bool overwrites_input;
    /* The output would overtake even this rank's reading. It goes to `data`, then here. */
    uint8_t *final_output;
};

/* Programs repeat a few calls, so a group remembers those of equal blocks that it has checked. All
 * zeros is an empty memo. */
struct order_memo {
    struct remembered_order {
        size_t count;
        colld_type type;
        colld_op op;
        struct order order;
    } entries[16];
};

colld_status order_init(struct order *order, const struct arguments *arguments,
                        const struct charter *charter, uint32_t rank, struct order_memo *memo,
                        struct error *error);

/* Gives 0, with the error set, for a type that cannot pour. */
unsigned order_pour_flag(colld_type type, struct error *error);

/* Makes it a call of colld_pouring, or refuses. */
colld_status order_pour(struct order *order, const struct arguments *arguments, uint32_t rank,
                        uint32_t ranks, struct error *error);

/* Checks one plain buffer, and gives its size. */
colld_status order_measure(const void *data, size_t count, colld_type type, uint64_t *bytes,
                           struct error *error);

/* Whether it gets ENTRY_SMALL, once its recipe has a choice. */
static inline bool order_is_direct(const struct order *order) {
    enum local_method method = order->recipe.choice.local;
    return recipe_is_local(&order->recipe) &&
           (method == LOCAL_AUTO
                ? order->small
                : method == LOCAL_DIRECT && order->agreed_input_bytes <= PAYLOAD_BYTES);
}

static inline void order_fini(struct order *order) {
    if (!order->blocks[SIDE_IN] && !order->blocks[SIDE_OUT])
        return;
    free(order->blocks[SIDE_IN]);
    free(order->blocks[SIDE_OUT]);
    if (order->final_output)
        free(order->data[SIDE_OUT]);
}
