/* Plays the processes on the daemon's own node, over real sockets. */
#pragma once

#include "daemon/client.h"
#include "tests/fuzz/tape.h"

enum { VISITORS = 4 };

/* Of the job that the visitors join. */
void visitors_start(uint32_t ranks, uint32_t root_port);
void visitors_stop(void);

/* Visitor k joins as rank k, unless the tape damages the request. */
struct attach_join visitor_join_of(uint32_t rank);
void visitor_join(struct tape *tape, uint32_t visitor);

/* The daemon's record of it, or NULL. */
const struct client *visitor_client(uint32_t visitor);

/* Steps. */
void visitors_request(struct tape *tape);
void visitors_wait_and_inquire(struct tape *tape);
void visitors_hang_up(struct tape *tape);
