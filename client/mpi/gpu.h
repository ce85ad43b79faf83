/* Memory on a GPU, reached through whichever of CUDA and HIP the program has loaded. */
#pragma once

#include "client/mpi/base.h"

struct gpu;

/* While it is false, all memory is the host's. */
extern bool gpu_is_possible;

void gpu_init(void);

/* NULL for host memory. */
const struct gpu *gpu_holding(const void *address);

/* Pieces of one length at even distances. They lie alike on the host and on the device. */
struct rows {
    size_t bytes;
    size_t count;
    size_t pitch; /* From `bytes` to INT_MAX, unless there is only one. */
};

/* These return an MPI error code, once the bytes have arrived. */
int gpu_read(const struct gpu *gpu, void *host, const void *device, size_t bytes);
int gpu_write(const struct gpu *gpu, void *device, const void *host, struct rows rows);
