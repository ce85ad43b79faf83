/* Notices long waits, and has each logged once. Finding the cause takes a word with every node, so
 * the nodes take turns, and the first to ask tells the others that they need not. */
#pragma once

#include "daemon/job.h"

/* To be called with each heartbeat. */
void vigil_look(struct job *job);

/* A node is logging the wait with this key. */
void vigil_note_logged(struct job *job, uint64_t key);

/* Of any rank on this node, now. */
uint64_t vigil_longest_wait_ns(void);
