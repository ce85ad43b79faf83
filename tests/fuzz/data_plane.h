/* The real lanes of a few nodes with one group, all run by the fuzzer's thread. The tape picks the
 * placement and the algorithms. */
#pragma once

#include "daemon/lane/share.h"
#include "tests/fuzz/tape.h"

enum { MAX_PLANE_NODES = 5, MAX_PLANE_RANKS = 8, PLANE_JOB = 1 };

uint32_t data_plane_start(struct tape *tape);
void data_plane_stop(void);

/* The group as the rank's node holds it. */
struct group_share *data_plane_group(uint32_t rank);

/* Polls and delivers until all is quiet, or for a bounded time. */
void data_plane_settle(void);

/* Steps. */
void data_plane_poll(struct tape *tape);
void data_plane_deliver(struct tape *tape);
void data_plane_run(struct tape *tape);
void data_plane_tick(struct tape *tape);
void data_plane_drop_peer(struct tape *tape);
