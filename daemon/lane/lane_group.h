/* A group, as one lane holds it: the lane follows its calls as one more actor at its board. */
#pragma once

#include "daemon/lane/lane.h"

void lane_group_add(struct lane_job *job, struct group_share *share);
void lane_group_remove(struct lane_group *group);
void lane_group_release(struct lane_group *group);

/* Only watched groups are polled. One that turns out to have work stays watched. */
void lane_group_watch(struct lane_group *group);
void lane_group_unwatch(struct lane_group *group);

/* Returns whether it did anything. */
bool lane_group_poll(struct lane_group *group);

/* Returns false if the message is early, and must be kept. */
bool lane_group_receive(struct lane_group *group, const struct header *header, const void *data,
                        size_t bytes);

void lane_group_fail(struct lane_group *group, uint64_t operation, const struct error *why);

/* Fails the group unless the message is of the same call. */
bool lane_group_check_signature(struct lane_group *group, const struct call *call,
                                const struct header *header);
