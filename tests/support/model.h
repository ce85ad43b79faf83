/* What each collective means, worked out serially with none of colld's descriptions or kernels. */
#pragma once

#include "tests/support/trial.h"

bool model_reduces(enum collective collective);
bool model_has_root(enum collective collective);

/* Whether the caller gives each block's size. */
bool model_has_counts(enum collective collective);

/* Whether this side's buffer, on the ranks that have one, has a block for each rank. */
bool model_is_per_rank(enum collective collective, enum side side);

/* How many blocks a rank's buffer has: 0, 1 or one for each rank. */
int model_block_count(const struct trial *trial, int rank, enum side side);

struct model_block {
    colld_type type;
    size_t elements;
    size_t bytes;
    size_t period_bytes; /* At most `bytes`. */
};

struct model_block model_block(const struct trial *trial, int rank, enum side side, int index);

/* One period of what the block holds: an input before the call, an output after it. The caller
 * frees it. */
uint8_t *model_content(const struct trial *trial, int rank, enum side side, int index);
