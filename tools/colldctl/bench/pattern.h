/* Inputs for a probe, and the results that they must give. Every block is a piece of one endless
 * sequence, starting at a place that depends on the rank, the block and the call. So stale or
 * misplaced data shows, and both filling and checking run at the speed of memory. */
#pragma once

#include "tools/colldctl/measure/probe.h"

/* A prime, so that no size of chunk is a multiple of it. */
enum { PATTERN_PERIOD = 4093, PATTERN_BYTES = PATTERN_PERIOD * sizeof(int64_t) };

/* Reductions of these are exact in any order. */
static const colld_type pattern_types[] = {COLLD_INT8,    COLLD_INT32,    COLLD_INT64,
                                           COLLD_FLOAT16, COLLD_BFLOAT16, COLLD_FLOAT32,
                                           COLLD_FLOAT64};
static const colld_op pattern_ops[] = {COLLD_SUM, COLLD_MIN, COLLD_MAX};

struct pattern {
    const struct probe *probe;
    int rank;
    char input[PATTERN_BYTES];
    char result[PATTERN_BYTES]; /* Of a reduction. */
};

/* It serves every size of the probe. */
void pattern_init(struct pattern *pattern, const struct probe *probe, int rank);

/* Fills the input and spoils the output. */
void pattern_prepare(const struct pattern *pattern, uint64_t call);

bool pattern_is_right(const struct pattern *pattern, uint64_t call);
