#include "client/mpi/holds.h"

#include "client/mpi/entry.h"
#include "client/mpi/types.h"

#include <pthread.h>

struct holds {
    size_t count;
    size_t postponed_frees; /* MPICH may hand out one handle several times. */
};

static struct handle_map holds_by_handle;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void hold(uintptr_t handle) {
    pthread_mutex_lock(&lock);
    struct holds *holds = handle_map_get(&holds_by_handle, handle);
    if (!holds) {
        holds = record_create(sizeof *holds);
        handle_map_put(&holds_by_handle, handle, holds);
    }
    holds->count++;
    pthread_mutex_unlock(&lock);
}

/* Returns how many frees are now due. */
static size_t drop(uintptr_t handle) {
    pthread_mutex_lock(&lock);
    struct holds *holds = handle_map_get(&holds_by_handle, handle);
    size_t due = --holds->count == 0 ? holds->postponed_frees : 0;
    holds->postponed_frees -= due;
    pthread_mutex_unlock(&lock);
    return due;
}

static bool postpone_free(uintptr_t handle) {
    struct holds *holds = handle_map_get(&holds_by_handle, handle);
    if (!holds)
        return false;
    pthread_mutex_lock(&lock);
    bool is_held = holds->count > 0;
    holds->postponed_frees += is_held;
    pthread_mutex_unlock(&lock);
    return is_held;
}

static int free_type(MPI_Datatype *type) {
    if (type)
        types_forget(*type);
    return REAL(Type_free)(type);
}

void hold_type(MPI_Datatype type) {
    hold((uintptr_t)type);
}

void drop_type(MPI_Datatype type) {
    for (size_t due = drop((uintptr_t)type); due > 0; due--)
        free_type(&(MPI_Datatype){type});
}

void hold_op(MPI_Op op) {
    hold((uintptr_t)op);
}

void drop_op(MPI_Op op) {
    for (size_t due = drop((uintptr_t)op); due > 0; due--)
        REAL(Op_free)(&(MPI_Op){op});
}

SEALED_ENTRY(Type_free, (MPI_Datatype * type)) {
    if (!type || !postpone_free((uintptr_t)*type))
        return free_type(type);
    *type = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

SEALED_ENTRY(Op_free, (MPI_Op * op)) {
    if (!op || !postpone_free((uintptr_t)*op))
        return REAL(Op_free)(op);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}
