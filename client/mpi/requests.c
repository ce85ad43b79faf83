#include "client/mpi/requests.h"

#include "client/mpi/errors.h"
#include "client/mpi/handle_map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

struct request {
    LIST_ENTRY(request) link;
    MPI_Request handle;
    colld_request *started;
    struct staging staging;
    int code; /* Once it is settled. */
};

/* The unsettled requests. The lock covers only the table: MPI lets one thread at a time complete a
 * given request. */
static LIST_HEAD(, request) buckets[HANDLE_BUCKETS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int running;

static void table_add(struct request *request) {
    pthread_mutex_lock(&table_lock);
    LIST_INSERT_HEAD(&buckets[handle_bucket((uintptr_t)request->handle)], request, link);
    running++;
    pthread_mutex_unlock(&table_lock);
}

static void table_remove(struct request *request) {
    pthread_mutex_lock(&table_lock);
    LIST_REMOVE(request, link);
    running--;
    pthread_mutex_unlock(&table_lock);
}

static struct request *table_find(MPI_Request handle) {
    if (running == 0)
        return NULL;
    pthread_mutex_lock(&table_lock);
    struct request *request = LIST_FIRST(&buckets[handle_bucket((uintptr_t)handle)]);
    while (request && request->handle != handle)
        request = LIST_NEXT(request, link);
    pthread_mutex_unlock(&table_lock);
    return request;
}

static int on_query(void *state, MPI_Status *status) {
    const struct request *request = state;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    status->MPI_ERROR = request->code;
    PMPI_Status_set_elements(status, MPI_BYTE, 0);
    PMPI_Status_set_cancelled(status, false);
    return request->code;
}

static int on_free(void *state) {
    free(state);
    return MPI_SUCCESS;
}

/* A collective cannot be cancelled, and its status says that it was not. */
static int on_cancel(void *state, int complete) {
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

int requests_adopt(colld_request *started, struct staging staging, MPI_Request *handle) {
    struct request *request = malloc(sizeof *request);
    int code = request ? PMPI_Grequest_start(on_query, on_free, on_cancel, request, handle)
                       : error_out_of_memory();
    if (!request || code != MPI_SUCCESS) {
        free(request);
        colld_wait(started); /* The buffers are colld's until then. */
        return staging_finish(staging, code);
    }
    if (staging.out)
        parcel_hold_types(staging.out);
    *request = (struct request){.handle = *handle, .started = started, .staging = staging};
    table_add(request);
    return MPI_SUCCESS;
}

static void settle(struct request *request, colld_status status) {
    table_remove(request);
    request->code = staging_finish(request->staging, error_from_status(status));
    if (request->code != MPI_SUCCESS) /* A generalised request fails to the world's handler. */
        error_print_if_fatal(MPI_COMM_WORLD, request->code);
    PMPI_Grequest_complete(request->handle);
}

int requests_poll(int count, const MPI_Request *handles) {
    int unfinished = 0;
    for (int i = 0; handles && i < count && running > 0; i++) {
        struct request *request = table_find(handles[i]);
        if (!request)
            continue;
        bool complete = false;
        colld_status status = colld_test(request->started, &complete);
        if (complete)
            settle(request, status);
        else
            unfinished++;
    }
    return unfinished;
}

bool requests_is_running(MPI_Request handle) {
    return table_find(handle) != NULL;
}

void requests_wait(MPI_Request handle) {
    struct request *request = table_find(handle);
    if (request)
        settle(request, colld_wait(request->started));
}

void requests_wait_any(int count, const MPI_Request *handles) {
    colld_request **started = calloc((size_t)count, sizeof(colld_request *));
    if (!started)
        return;
    for (int i = 0; i < count; i++) {
        const struct request *request = table_find(handles[i]);
        started[i] = request ? request->started : NULL;
    }
    size_t index = (size_t)count;
    colld_status status = colld_wait_any(started, (size_t)count, &index);
    struct request *finished = index < (size_t)count ? table_find(handles[index]) : NULL;
    if (finished)
        settle(finished, status);
    free(started);
}

void requests_drain(void) {
    for (size_t i = 0; i < HANDLE_BUCKETS; i++)
        while (!LIST_EMPTY(&buckets[i]))
            requests_wait(LIST_FIRST(&buckets[i])->handle);
}
