/* One rank's part in a trial, step by step, for tests that do something between the steps. */
#pragma once

#include "tests/support/dispatch.h"
#include "tests/support/model.h"

/* Guard bytes, then the blocks with gaps between them, then guard bytes. */
struct arena {
    uint8_t *memory;
    size_t bytes;
    bool shared;
};

struct attempt {
    struct trial trial;
    colld_group *group;
    int rank;
    bool in_place;
    struct arena arenas[SIDES]; /* In place there is only one. */
    uint8_t *blocks[SIDES][MAX_TEST_RANKS];
    struct call_arguments arguments;
    colld_request *request;
};

void attempt_init(struct attempt *attempt, colld_group *group, struct trial trial);
void attempt_fini(struct attempt *attempt);

/* Writes the input that the trial's seed gives. */
void attempt_load(struct attempt *attempt);

/* They make the kind of call that the trial gives this rank, which must succeed. */
void attempt_start(struct attempt *attempt);
void attempt_wait(struct attempt *attempt);

/* Looks at the output, and makes no call to colld. */
bool attempt_has_result(const struct attempt *attempt);

/* A hash of the output. */
uint64_t attempt_digest(const struct attempt *attempt);

/* Checks every byte of the buffers, and wipes them for the next round. */
void attempt_check(struct attempt *attempt);

/* Checks that nothing has written to the buffers since they were made or wiped. */
void attempt_check_untouched(const struct attempt *attempt);
