/* The groups of the last few short-lived communicators, kept for others with the same ranks. Each
 * rank keeps and drops them as it likes, since a group is used again only if all ranks offer it. */
#pragma once

#include "client/mpi/library.h"

#include <colld.h>

struct spare;

/* Collective over a new communicator, and takes over its list of world ranks. If the result has no
 * group, the one that is returned with it must be called `name`. */
struct spare *spare_claim(MPI_Comm comm, int *members, int size, uint64_t name);

colld_group *spare_group(const struct spare *spare);

/* Takes over both. `group` may be NULL. */
void spare_return(struct spare *spare, colld_group *group);

/* These two leave the groups to colld_leave. NULL is accepted. */
void spare_forget(struct spare *spare);
void spares_close(void);
