#include "library.h"

#include <mpi.h>

static MPI_Win window;

int library_start(void *memory, size_t bytes) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(memory, (MPI_Aint)bytes, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    library_fence();
    return rank;
}

void library_stop(void) {
    MPI_Win_free(&window);
    MPI_Finalize();
}

void library_send(const void *data, size_t bytes, int target) {
    MPI_Send(data, (int)bytes, MPI_BYTE, target, 0, MPI_COMM_WORLD);
}

void library_receive(void *data, size_t bytes, int source) {
    MPI_Recv(data, (int)bytes, MPI_BYTE, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void library_put(const double *data, size_t count, int target, size_t at) {
    MPI_Put(data, (int)count, MPI_DOUBLE, target, (MPI_Aint)at, (int)count, MPI_DOUBLE, window);
}

void library_get(double *data, size_t count, int target, size_t at) {
    MPI_Get(data, (int)count, MPI_DOUBLE, target, (MPI_Aint)at, (int)count, MPI_DOUBLE, window);
}

void library_add(const double *data, size_t count, int target, size_t at) {
    MPI_Accumulate(data, (int)count, MPI_DOUBLE, target, (MPI_Aint)at, (int)count, MPI_DOUBLE,
                   MPI_SUM, window);
}

void library_fence(void) {
    MPI_Win_fence(0, window);
}
