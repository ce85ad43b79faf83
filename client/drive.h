/* Who makes progress, and how they wait. A thread that is blocked in a call drives all of the job's
 * groups. When none is, and a request needs more than the daemon can do, the library's own thread
 * takes over. The caller of these holds the job's lock. */
#pragma once

#include "client/state.h"

/* Drives until `is_over`. It lets go of the lock while it waits. */
void drive_until(struct job *job, bool (*is_over)(const void *subject), const void *subject);
void drive_until_finished(const struct colld_request *request);

/* The same, where the journal is to show `awaited` as what the rank waits in. */
void drive_for(const struct colld_request *awaited, bool (*is_over)(const void *subject),
               const void *subject);

/* Does what little is due and makes sure that the rest will be done. It does not wait. */
void drive_and_return(struct job *job);

/* Lets go of the lock while it waits for the thread to end. */
void drive_stop_thread(struct job *job);
