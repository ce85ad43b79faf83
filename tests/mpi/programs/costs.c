/* What the layer costs. On one rank it times calls against the same calls of colld's own API, and
 * on more it times the patterns in which a layer could be slower than MPI alone. */
#include <colld.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 15, MESSAGE_BYTES = 4 << 20 };

#define WORLD MPI_COMM_WORLD

#define TIME_ONCE(repeats, statement)                      \
    ({                                                     \
        double start = MPI_Wtime();                        \
        for (int repeat = 0; repeat < (repeats); repeat++) \
            (statement);                                   \
        (MPI_Wtime() - start) * 1e9 / (repeats);           \
    })

#define MEDIAN(measurement)                                   \
    ({                                                        \
        double values[TRIALS];                                \
        for (int trial = 0; trial < TRIALS; trial++)          \
            values[trial] = (measurement);                    \
        qsort(values, TRIALS, sizeof *values, compare_times); \
        values[TRIALS / 2];                                   \
    })

/* In nanoseconds. */
#define TIME(repeats, statement) MEDIAN(TIME_ONCE(repeats, statement))

static int compare_times(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The two take turns, since the machine's pace can change by more than their difference. */
#define COMPARE(name, through_mpi, directly)                                  \
    printf("%-16s %6.0f ns through MPI, %4.0f ns more than directly\n", name, \
           TIME(20000, through_mpi),                                          \
           MEDIAN(TIME_ONCE(5000, through_mpi) - TIME_ONCE(5000, directly)))

static void compare_with_the_api(void) {
    colld_group *group;
    if (colld_join(&(colld_identity){.job = "costs", .size = 1}, &group) != COLLD_OK)
        MPI_Abort(WORLD, EXIT_FAILURE);
    double in = 1, out;
    int one = 1, zero = 0;
    size_t wide_one = 1, wide_zero = 0;
    MPI_Request request;
    colld_request *own;
    COMPARE("barrier", MPI_Barrier(WORLD), colld_barrier(group, NULL));
    COMPARE("bcast", MPI_Bcast(&in, 1, MPI_DOUBLE, 0, WORLD),
            colld_bcast(group, &in, 1, COLLD_FLOAT64, 0, NULL));
    COMPARE("allreduce", MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, WORLD),
            colld_allreduce(group, &in, &out, 1, COLLD_FLOAT64, COLLD_SUM, NULL));
    COMPARE("allgather", MPI_Allgather(&in, 1, MPI_DOUBLE, &out, 1, MPI_DOUBLE, WORLD),
            colld_allgather(group, &in, &out, 1, COLLD_FLOAT64, NULL));
    COMPARE("alltoallv",
            MPI_Alltoallv(&in, &one, &zero, MPI_DOUBLE, &out, &one, &zero, MPI_DOUBLE, WORLD),
            colld_alltoallv(group, &in, &wide_one, &wide_zero, &out, &wide_one, &wide_zero,
                            COLLD_FLOAT64, NULL));
    COMPARE(
        "iallreduce, wait",
        (MPI_Iallreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request),
         MPI_Wait(&request, MPI_STATUS_IGNORE)),
        (colld_allreduce(group, &in, &out, 1, COLLD_FLOAT64, COLLD_SUM, &own), colld_wait(own)));
    colld_leave(group);
}

static void reduce(MPI_Comm comm, bool blocks) {
    int value = 1;
    MPI_Request request = MPI_REQUEST_NULL;
    if (blocks)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm);
    else
        MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void use_once(int rank, bool splits, bool blocks) {
    MPI_Comm comm;
    if (splits)
        MPI_Comm_split(WORLD, 0, -rank, &comm);
    else
        MPI_Comm_dup(WORLD, &comm);
    reduce(comm, blocks);
    MPI_Comm_free(&comm);
}

/* Rank 1 reaches the barrier only once rank 0, already in it, has taken its message. */
static void receive_during_barrier(int rank, int bytes) {
    static char message[MESSAGE_BYTES];
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Irecv(message, bytes, MPI_CHAR, 1, 0, WORLD, &request);
    if (rank == 1)
        MPI_Send(message, bytes, MPI_CHAR, 0, 0, WORLD);
    MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void report(int rank, const char *pattern, double nanoseconds) {
    if (rank == 0)
        printf("%-32s %8.1f us\n", pattern, nanoseconds / 1000);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size == 1) {
        compare_with_the_api();
    } else {
        report(rank, "iallreduce, wait", TIME(300, reduce(WORLD, false)));
        report(rank, "dup, allreduce, free", TIME(300, use_once(rank, false, true)));
        report(rank, "split, iallreduce, free", TIME(300, use_once(rank, true, false)));
        report(rank, "64 KiB received in a barrier",
               TIME(5, receive_during_barrier(rank, 64 << 10)));
        report(rank, "4 MiB received in a barrier",
               TIME(2, receive_during_barrier(rank, MESSAGE_BYTES)));
    }
    return MPI_Finalize();
}
