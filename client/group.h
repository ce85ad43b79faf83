/* The life of a group in this process. The caller of these holds the job's lock. */
#pragma once

#include "client/state.h"
#include "proto/attach.h"

/* Maps the charter and board among `files`. Returns NULL with the last error set. */
struct group *group_create(struct job *job, const struct attach_files *files, uint32_t rank);

/* Asks the daemon for the group of these world ranks, in which this is rank `rank`. */
colld_status group_open(struct job *job, uint64_t id, uint64_t ledger, const uint32_t *world_ranks,
                        uint32_t size, uint32_t rank, colld_group **handle);

/* Sends the daemon a notice about the group. Without a daemon, the others fail by themselves. */
void group_notify(const struct group *group, struct attach_request *notice);

/* For a group that is broken. */
void group_read_breakage(const struct group *group, struct error *error);

/* Puts the job, the call and this rank before an error's text. */
void group_add_context(const struct group *group, const char *call, struct error *error);

/* As line_to. */
static inline struct line *group_line(struct group *group, uint32_t rank, struct error *error) {
    return line_to(group->job, group_charter(group)->seats[rank].world_rank, error);
}

/* Waits for the running requests, and then dismantles the group. */
void group_close(struct group *group);

/* Tells the daemon, and lets go of the shared memory. It needs nothing of the job but its socket.
 */
void group_dismantle(struct group *group);

/* Drops a reference. The job goes with its last group. */
void group_release(struct group *group);
void group_release_and_unlock(struct group *group);
