/* Joins MPI_COMM_WORLD to colld, on every rank or on none. */
#pragma once

#include <colld.h>

/* Collective over the world. Returns NULL on all ranks, after one warning, if any cannot join. */
colld_group *join_world(int rank, int size);
