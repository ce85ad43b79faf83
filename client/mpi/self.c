#include "client/mpi/self.h"

#include <pthread.h>

enum { COPY_TAG, UNUSED_TAG };

/* A probe moves only a fragment or two of a long message. */
enum { PROBES_PER_TURN = 8 };

MPI_Comm self_handle;

void self_open(void) {
    PMPI_Comm_dup(MPI_COMM_SELF, &self_handle);
    PMPI_Comm_set_errhandler(self_handle, MPI_ERRORS_RETURN);
}

void self_close(void) {
    PMPI_Comm_free(&self_handle);
}

void self_drive_progress(void *unused) {
    (void)unused;
    for (int i = 0, found; i < PROBES_PER_TURN; i++)
        PMPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, self_handle, &found, MPI_STATUS_IGNORE);
}

int self_copy(const void *from, int from_count, MPI_Datatype from_type, void *to, int to_count,
              MPI_Datatype to_type) {
    static pthread_mutex_t tag_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&tag_lock);
    int code = PMPI_Sendrecv(from, from_count, from_type, 0, COPY_TAG, to, to_count, to_type, 0,
                             COPY_TAG, self_handle, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&tag_lock);
    return code;
}
