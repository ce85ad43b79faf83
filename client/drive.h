/* How a thread waits. One that is blocked in a call drives all of the job's groups; see deputy.h
 * for when none is. The caller of these holds the job's lock. */
#pragma once

#include "client/state.h"

/* Drives until `is_over`. It lets go of the lock while it waits. */
void drive_until(struct job *job, bool (*is_over)(const void *subject), const void *subject);
void drive_until_finished(const struct colld_request *request);

/* The same, where the journal is to show `awaited` as what the rank waits in. */
void drive_for(const struct colld_request *awaited, bool (*is_over)(const void *subject),
               const void *subject);

/* Sleeps unless a last look finds work. */
void drive_doze(struct job *job, uint32_t sleeper, uint64_t deadline_ns);

/* To be called between pieces of work. */
void drive_let_others_in(struct job *job);
