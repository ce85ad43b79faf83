/* Gives the blocks of one participant's plan their memory for one chunk: cells of the slot, the
 * ranks' own shared buffers where no other rank shares the cells, and scratch. */
#pragma once

#include "colls/plan/plan.h"
#include "daemon/lane/extents.h"

struct binding {
    const struct chunk *chunk;
    const struct plan *plan;
    uint32_t participant;
    uint32_t leader;
    bool bound[SIDES];
    uint8_t *scratch;
    size_t *scratch_offsets; /* With one past the last. */
};

/* `spare` is a list to work in. Returns false if memory runs out. */
bool binding_init(struct binding *binding, const struct chunk *chunk, const struct plan *plan,
                  uint32_t leader, struct extents *spare);
void binding_fini(struct binding *binding);

/* Sets `extents` to where `step` reads the blocks, or writes them. */
void binding_read(const struct binding *binding, int step, struct run run, struct extents *extents);
void binding_write(const struct binding *binding, struct run run, struct extents *extents);
