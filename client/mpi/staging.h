/* What stands between a call's buffers and colld. Most calls have none of it. Functions that return
 * an int return an MPI error code. */
#pragma once

#include "client/mpi/operation.h"
#include "client/mpi/parcel.h"

struct staging {
    struct parcel *in;
    struct parcel *out;
    struct fold *fold;
};

static inline bool staging_is_empty(struct staging staging) {
    return !staging.in && !staging.out && !staging.fold;
}

/* Before each run. */
static inline int staging_fill(struct staging staging) {
    if (staging_is_empty(staging))
        return MPI_SUCCESS;
    int code = parcel_pack(staging.in);
    return code == MPI_SUCCESS ? parcel_pack(staging.out) : code;
}

/* After each run that succeeded. */
static inline int staging_deliver(struct staging staging) {
    if (staging_is_empty(staging))
        return MPI_SUCCESS;
    int code = fold_finish(staging.fold);
    return code == MPI_SUCCESS ? parcel_unpack(staging.out) : code;
}

static inline void staging_destroy(struct staging staging) {
    if (staging_is_empty(staging))
        return;
    parcel_destroy(staging.in);
    parcel_destroy(staging.out);
    fold_destroy(staging.fold);
}
