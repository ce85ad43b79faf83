#include "client/mpi/self.h"

#include <pthread.h>

enum { COPY_TAG, UNUSED_TAG };

MPI_Comm self_handle;

void self_open(void) {
    REAL(Comm_dup)(MPI_COMM_SELF, &self_handle);
    REAL(Comm_set_errhandler)(self_handle, MPI_ERRORS_RETURN);
}

void self_close(void) {
    REAL(Comm_free)(&self_handle);
}

MPI_Request self_idle_request(void) {
    MPI_Request request;
    if (REAL(Recv_init)(NULL, 0, MPI_BYTE, 0, UNUSED_TAG, self_handle, &request) != MPI_SUCCESS)
        die("MPI cannot make another request");
    return request;
}

/* Open MPI 5's Fortran bindings take the request of a persistent v or w collective for one of their
 * own kind, and overwrite fields that only a start or a free would read. */
void self_free_idle_request(MPI_Request request) {
#ifdef OPEN_MPI
    (void)request;
#else
    REAL(Request_free)(&request);
#endif
}

int self_copy(const void *from, MPI_Datatype from_type, void *to, MPI_Datatype to_type) {
    static pthread_mutex_t tag_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&tag_lock);
    int code = REAL(Sendrecv)(from, 1, from_type, 0, COPY_TAG, to, 1, to_type, 0, COPY_TAG,
                              self_handle, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&tag_lock);
    return code;
}
