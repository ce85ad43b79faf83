/* Over UCX's TCP, MPICH 4.0 can hang in MPI_Finalize, flushing a connection to a rank that has
 * stopped answering. Preloaded, this leaves the connections to close with the process. */
#include <stddef.h>

void *ucp_disconnect_nb(void *endpoint) {
    (void)endpoint;
    return NULL;
}
