/* The executor. An exchange runs, on one chunk, the plans of all of this node's participants. A
 * step runs when those that it depends on have finished, and nothing ever waits. */
#pragma once

#include "daemon/lane/lane.h"

/* Puts it in the group's `exchanges`, or fails the group. */
void exchange_start(struct lane_group *group, const struct chunk *chunk);

/* Runs the steps that are ready, and ends the exchange after the last. Returns whether any ran. */
bool exchange_advance(struct exchange *exchange);

void exchange_receive(struct exchange *exchange, const struct header *header, const void *data,
                      size_t bytes);

/* For a failed group. It lingers until UCX has finished with its data. */
void exchange_abandon(struct exchange *exchange);

const struct chunk *exchange_chunk(const struct exchange *exchange);

/* Called now and then. An exchange that has waited since the last time shows its signature to the
 * nodes that it waits for, which finds the mismatches in which nobody sends. */
void exchanges_probe_slow(struct lane *lane);
