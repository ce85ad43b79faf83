/* The life of a group in this process. The caller of these holds the job's lock. */
#pragma once

#include "client/state.h"
#include "proto/attach.h"

/* Maps the charter and board among `files`. Returns NULL with the last error set. */
struct group *group_create(struct job *job, const struct attach_files *files, uint32_t rank);

/* Waits for the running requests, then lets go of the shared memory. The daemon is not told. */
void group_close(struct group *group);

/* Drops a reference. The job goes with its last group. */
void group_release(struct group *group);
void group_release_and_unlock(struct group *group);
