/* A call of any collective, with blocks of one size and with rank 0 as the root. */
#pragma once

#include "colld.h"
#include "proto/collective.h"

struct probe {
    enum collective collective;
    colld_type type;
    colld_op op;
    int ranks;
    void *in;
    void *out;

    /* From probe_resize. */
    size_t count; /* The elements in a block. */
    size_t *counts;
    size_t *displacements;
    size_t *offsets;
    colld_type *types;
};

/* Sets the size of a rank's larger buffer: the nearest, not above `bytes` if possible, that whole
 * elements can make. */
void probe_resize(struct probe *probe, uint64_t bytes);
uint64_t probe_bytes(const struct probe *probe);

/* Frees what probe_resize made. */
void probe_fini(struct probe *probe);

colld_status probe_call(const struct probe *probe, colld_group *group, colld_request **request);
