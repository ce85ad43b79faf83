/* What the two forms of Open MPI's dynamic rules share. */
#pragma once

#include "tools/colldctl/import/import.h"

struct ompi_rule {
    struct interval size; /* As Open MPI measures it, which depends on the collective. */
    const char *name; /* Of the algorithm. If NULL, it has this number, where 0 is the default. */
    uint64_t number;
    uint64_t fan_out;
    uint64_t segment_bytes;
    uint64_t requests;
};

bool ompi_add(struct import *import, enum collective collective, const struct region *groups,
              const struct ompi_rule *rule);

bool ompi_read_classic(struct import *import, const char *text);
bool ompi_read_json(struct import *import, const char *text);
