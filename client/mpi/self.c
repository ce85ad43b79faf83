#include "client/mpi/self.h"

#include <pthread.h>

enum { COPY_TAG, UNUSED_TAG };

/* A probe moves only a fragment or two of a long message. */
enum { PROBES_PER_TURN = 8 };

MPI_Comm self_handle;

/* Nothing is ever sent on it. MPICH makes no progress for a probe of a communicator of one rank. */
static MPI_Comm silent_world;

void self_open(void) {
    REAL(Comm_dup)(MPI_COMM_WORLD, &silent_world);
    REAL(Comm_dup)(MPI_COMM_SELF, &self_handle);
    REAL(Comm_set_errhandler)(self_handle, MPI_ERRORS_RETURN);
}

void self_close(void) {
    REAL(Comm_free)(&self_handle);
    REAL(Comm_free)(&silent_world);
}

void self_nudge(void) {
    int found;
    REAL(Iprobe)(MPI_ANY_SOURCE, UNUSED_TAG, silent_world, &found, MPI_STATUS_IGNORE);
}

void self_drive_progress(void *unused) {
    (void)unused;
    for (int i = 0; i < PROBES_PER_TURN; i++)
        self_nudge();
}

MPI_Request self_idle_request(void) {
    MPI_Request request;
    if (REAL(Recv_init)(NULL, 0, MPI_BYTE, 0, UNUSED_TAG, self_handle, &request) != MPI_SUCCESS)
        die("MPI cannot make another request");
    return request;
}

int self_copy(const void *from, MPI_Datatype from_type, void *to, MPI_Datatype to_type) {
    static pthread_mutex_t tag_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&tag_lock);
    int code = REAL(Sendrecv)(from, 1, from_type, 0, COPY_TAG, to, 1, to_type, 0, COPY_TAG,
                              self_handle, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&tag_lock);
    return code;
}
