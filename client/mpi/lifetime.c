/* The layer's start, in MPI_Init, and its end, in MPI_Finalize. */
#include "client/mpi/communicator.h"
#include "client/mpi/join.h"
#include "client/mpi/requests.h"
#include "client/mpi/self.h"
#include "client/mpi/types.h"

struct communicator world;

static int stop(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    requests_drain();
    ledger_close();
    if (world.group)
        colld_leave(world.group);
    world.group = NULL;
    self_close();
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting MPI_COMM_SELF's attributes, newest first. Libraries clean up in
 * those callbacks, often with collectives, so the layer stops in the callback of the oldest. */
static void stop_in_finalize(void) {
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

static int start(int init_code) {
    if (init_code != MPI_SUCCESS)
        return init_code;
    self_open();
    types_init();
    ledger_open();
    stop_in_finalize();

    world.handle = MPI_COMM_WORLD;
    PMPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &world.size);
    world.group = join_world(world.rank, world.size);
    if (world.group)
        colld_set_idle_hook(world.group, self_drive_progress, NULL);
    return MPI_SUCCESS;
}

int MPI_Init(int *argc, char ***argv) {
    return start(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    return start(PMPI_Init_thread(argc, argv, required, provided));
}
