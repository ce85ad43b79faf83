/* The layer's start, in MPI_Init, and its end, in MPI_Finalize. */
#include "client/mpi/communicator.h"
#include "client/mpi/gpu.h"
#include "client/mpi/join.h"
#include "client/mpi/messages.h"
#include "client/mpi/requests.h"
#include "client/mpi/self.h"
#include "client/mpi/types.h"

static int stop(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    requests_close();
    ledger_close();
    communicators_close();
    messages_close();
    self_close();
    return MPI_SUCCESS;
}

static int copy_nothing(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied) {
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = false;
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting MPI_COMM_SELF's attributes, newest first. Libraries clean up in
 * those callbacks, often with collectives, so the layer stops in the callback of the oldest. */
static void stop_in_finalize(void) {
    int key;
    REAL(Comm_create_keyval)(copy_nothing, stop, &key, NULL);
    REAL(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
    REAL(Comm_free_keyval)(&key);
}

static int start(int init_code) {
    if (init_code != MPI_SUCCESS)
        return init_code;
    int level;
    REAL(Query_thread)(&level);
    is_threaded = level == MPI_THREAD_MULTIPLE;
    self_open();
    messages_open();
    types_init();
    gpu_init();
    ledger_open();
    stop_in_finalize();

    int rank, size;
    REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
    REAL(Comm_size)(MPI_COMM_WORLD, &size);
    colld_group *joined = join_world(rank, size);
    if (joined) {
        colld_set_idle_hook(joined, messages_move_when_idle, NULL);
        communicators_open(joined);
    }
    return MPI_SUCCESS;
}

ENTRY(Init, (int *argc, char ***argv), (argc, argv)) {
    return start(REAL(Init)(argc, argv));
}

ENTRY(Init_thread, (int *argc, char ***argv, int required, int *provided),
      (argc, argv, required, provided)) {
    return start(REAL(Init_thread)(argc, argv, required, provided));
}
