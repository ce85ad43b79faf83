/* Keeps the far end of each of a job's pipes a copy of the near end: see proto/pipe.h. What several
 * pipes have for one node travels in one message. */
#pragma once

#include "daemon/lane/lane.h"

/* Makes the lane poll the job's pipes, until they have been idle for a while. */
void relay_watch(struct lane_job *job);

/* They return whether there was any work, and whether none is still watched. */
bool relays_poll(struct lane *lane);
bool relays_unwatch_idle(struct lane *lane);

/* Whether a rank is asleep in a job that has lately used a pipe. */
bool relays_are_awaited(const struct lane *lane);

/* For a MESSAGE_SEGMENTS. */
void relay_receive(struct lane_job *job, uint32_t node, const uint8_t *data, size_t bytes);

/* Tells the writers on other nodes that nothing more will be read. */
void relay_close(struct lane_job *job);
void relay_destroy(struct relay *relay);
