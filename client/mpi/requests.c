#include "client/mpi/requests.h"

#include "client/mpi/errors.h"
#include "client/mpi/messages.h"
#include "client/mpi/self.h"

#include <pthread.h>
#include <stdlib.h>

/* A request keeps its handle, and its place here, when it is unused. */
struct handle_map requests;

static struct request *unused;
static pthread_mutex_t unused_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_unused(void) {
    if (is_threaded)
        pthread_mutex_lock(&unused_lock);
}

static void unlock_unused(void) {
    if (is_threaded)
        pthread_mutex_unlock(&unused_lock);
}

static struct request *take_unused(void) {
    lock_unused();
    struct request *request = unused;
    if (request)
        unused = request->next_unused;
    unlock_unused();
    if (!request) {
        request = record_create(sizeof *request);
        request->handle = self_idle_request();
        handle_map_put(&requests, (uintptr_t)request->handle, request);
    }
    return request;
}

MPI_Request request_create(struct communicator *communicator, colld_group *private_group,
                           colld_request *inner, struct staging staging) {
    struct request *request = take_unused();
    request->state = private_group ? INACTIVE : RUNNING;
    request->inner = inner;
    request->private_group = private_group;
    request->communicator = communicator;
    request->staging = staging;
    counter_add(&communicator->references, 1);
    if (private_group)
        parcel_hold_types(staging.in);
    if (staging.out)
        parcel_hold_types(staging.out);
    return request->handle;
}

int request_start(struct request *request) {
    int code = request->state == INACTIVE && request->private_group
                   ? staging_fill(request->staging)
                   : error_code(MPI_ERR_REQUEST, "the request is active, or is not persistent");
    if (code == MPI_SUCCESS)
        code = error_from_status(colld_start(request->inner));
    if (code != MPI_SUCCESS)
        return error_raise(request->communicator->handle, code);
    request->state = RUNNING;
    messages_move_now_and_then();
    return MPI_SUCCESS;
}

static void finish(struct request *request, colld_status status) {
    request->code =
        status == COLLD_OK ? staging_deliver(request->staging) : error_from_status(status);
    request->state = FINISHED;
}

void request_test(struct request *request) {
    if (request->state != RUNNING)
        return;
    bool complete = false;
    colld_status status = colld_test(request->inner, &complete);
    if (complete)
        finish(request, status);
}

void request_wait(struct request *request) {
    if (request->state == RUNNING)
        finish(request, colld_wait(request->inner));
}

void request_wait_for_any(int count, const MPI_Request *handles) {
    colld_request **running = calloc((size_t)count, sizeof(colld_request *));
    if (!running)
        return;
    for (int i = 0; i < count; i++) {
        const struct request *request = request_find(handles[i]);
        running[i] = request && request->state == RUNNING ? request->inner : NULL;
    }
    size_t index = (size_t)count;
    colld_status status = colld_wait_any(running, (size_t)count, &index);
    if (index < (size_t)count)
        finish(request_find(handles[index]), status);
    free(running);
}

int request_collect(struct request *request, MPI_Request *handle, bool raises) {
    int code = request->code;
    MPI_Comm comm = request->communicator->handle;
    request->state = INACTIVE;
    if (!request->private_group) {
        request_destroy(request);
        *handle = MPI_REQUEST_NULL;
    }
    return code != MPI_SUCCESS && raises ? error_raise(comm, code) : code;
}

static void release_parts(struct request *request) {
    request_wait(request);
    if (request->private_group) {
        colld_request_free(request->inner);
        colld_group_free(request->private_group);
    }
    staging_destroy(request->staging);
    communicator_release(request->communicator);
    request->state = INACTIVE;
    request->private_group = NULL;
    request->communicator = NULL;
}

void request_destroy(struct request *request) {
    release_parts(request);
    lock_unused();
    request->next_unused = unused;
    unused = request;
    unlock_unused();
}

/* A handle that the program still has is left for it to free. */
static void dispose(void *record) {
    struct request *request = record;
    if (request->communicator)
        release_parts(request);
    else
        self_free_idle_request(request->handle);
    free(request);
}

void requests_close(void) {
    handle_map_drain(&requests, dispose);
    unused = NULL;
}
