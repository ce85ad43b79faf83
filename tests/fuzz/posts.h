/* Plays the ranks of the data plane. They post well-formed calls and leave them to the lanes. */
#pragma once

#include "tests/fuzz/tape.h"

void posts_start(uint32_t ranks);

/* The number of the next call. */
uint64_t posts_count(void);

/* Steps. */
void posts_call(struct tape *tape);
void posts_do_errands(struct tape *tape);
void posts_finish(struct tape *tape);
