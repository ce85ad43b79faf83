/* The ranks of a job that times collectives through the public API. A call that fails ends the
 * process with its message. */
#pragma once

#include "colld.h"
#include "colls/select/selector.h"

struct crew {
    colld_group *world;
    struct group_shape shape;
    char root[COLLD_ADDRESS_BYTES]; /* Of rank 0's daemon. */
};

void must_succeed(colld_status status);

/* Joins the job that the environment names. */
struct crew crew_join(void);

static inline bool crew_is_leader(const struct crew *crew) {
    return colld_rank(crew->world) == 0;
}

bool crew_all_agree(const struct crew *crew, bool agrees);

/* Replaces each value with that of all ranks, combined. */
void crew_combine(const struct crew *crew, double *values, size_t count, colld_op op);
