/* The rules by which a council comes to its verdict: see council.h. */
#pragma once

#include "daemon/sitting.h"

/* The callback of the council's `turn`. It takes whatever step is now possible. */
void voting_take_turn(evutil_socket_t fd, short what, void *argument);

void voting_take_question(struct council *council, struct delegate *from, struct link *link,
                          const struct ballot *ballot);

/* Returns false if the council has ended. */
bool voting_take_answer(struct council *council, struct delegate *from,
                        const struct ballot *ballot);
