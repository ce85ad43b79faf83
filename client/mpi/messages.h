/* MPI moves the program's messages only inside its own calls, and a rank that waits in colld makes
 * none. Another rank may be waiting for one of them, so the layer keeps a rough count of MPI's
 * requests, and makes calls for MPI much more often while there are any. */
#pragma once

#include "client/mpi/library.h"

void messages_open(void);
void messages_close(void);

/* Adds to the count, or takes from it. */
void messages_count(int change);

void messages_move(void);

/* For colld_set_idle_hook. */
void messages_move_when_idle(void *unused);
