/* The library's own thread. It drives the job while no caller waits, if a request needs more than
 * the daemon can do. The caller of these holds the job's lock. */
#pragma once

#include "client/state.h"

/* Does what little is due and makes sure that the rest will be done. It does not wait. */
void deputy_take_over(struct job *job);

/* These two tell it how soon the program waits for a request that needs a driver. */
void deputy_note_start(struct job *job);
void deputy_note_wait(struct job *job, bool is_for_request);

/* Lets go of the lock while it waits for the thread to end. */
void deputy_stop(struct job *job);
