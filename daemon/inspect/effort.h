/* Keeps each user's questions to a quarter of the main thread's time, after a short burst. */
#pragma once

#include "proto/base.h"

/* Returns what effort_end takes. */
uint64_t effort_begin(void);
void effort_end(uint32_t asker, uint64_t began_ns);

/* How long the user's next inquiry must wait. */
uint64_t effort_delay_ns(uint32_t asker);

/* Whether even the questions of inquiries that have started must be turned down. */
bool effort_is_spent(uint32_t asker);
