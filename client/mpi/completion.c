/* MPI's wait and test calls. Each settles the collectives among its requests, and leaves the rest,
 * statuses and error handlers included, to MPI. */
#include "client/mpi/requests.h"

#include <sched.h>

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    requests_poll(1, request);
    return PMPI_Test(request, flag, status);
}

int MPI_Testall(int count, MPI_Request array_of_requests[], int *flag,
                MPI_Status array_of_statuses[]) {
    requests_poll(count, array_of_requests);
    return PMPI_Testall(count, array_of_requests, flag, array_of_statuses);
}

int MPI_Testany(int count, MPI_Request array_of_requests[], int *index, int *flag,
                MPI_Status *status) {
    requests_poll(count, array_of_requests);
    return PMPI_Testany(count, array_of_requests, index, flag, status);
}

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[]) {
    requests_poll(incount, array_of_requests);
    return PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status) {
    requests_poll(1, &request);
    return PMPI_Request_get_status(request, flag, status);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    if (request)
        requests_wait(*request);
    return PMPI_Wait(request, status);
}

static void await_message(MPI_Request request) {
    int complete = false;
    while (!complete &&
           PMPI_Request_get_status(request, &complete, MPI_STATUS_IGNORE) == MPI_SUCCESS)
        continue;
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses) {
    if (requests_poll(count, array_of_requests) > 0) {
        /* Messages come first: they need this thread's time, and collectives do not. */
        for (int i = 0; i < count; i++)
            if (!requests_is_running(array_of_requests[i]))
                await_message(array_of_requests[i]);
        for (int i = 0; i < count; i++)
            requests_wait(array_of_requests[i]);
    }
    return PMPI_Waitall(count, array_of_requests, array_of_statuses);
}

/* Neither library can wait for the other's requests, so only unmixed collectives allow sleep. */
static void pause_between_tests(int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++) {
        if (requests[i] != MPI_REQUEST_NULL && !requests_is_running(requests[i])) {
            sched_yield();
            return;
        }
    }
    requests_wait_any(count, requests);
}

int MPI_Waitany(int count, MPI_Request array_of_requests[], int *index, MPI_Status *status) {
    while (requests_poll(count, array_of_requests) > 0) {
        int found = false;
        int code = PMPI_Testany(count, array_of_requests, index, &found, status);
        if (code != MPI_SUCCESS || found)
            return code;
        pause_between_tests(count, array_of_requests);
    }
    return PMPI_Waitany(count, array_of_requests, index, status);
}

int MPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[]) {
    while (requests_poll(incount, array_of_requests) > 0) {
        int code = PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices,
                                 array_of_statuses);
        if (code != MPI_SUCCESS || *outcount != 0)
            return code;
        pause_between_tests(incount, array_of_requests);
    }
    return PMPI_Waitsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}
