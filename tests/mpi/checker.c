#include "tests/mpi/checker.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank, size;
static char last_note[256];

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_note, sizeof last_note, format, arguments);
    va_end(arguments);
}

void check(bool holds, const char *condition, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d: %s is false (%s)\n", file, line, rank, condition, last_note);
    MPI_Abort(WORLD, EXIT_FAILURE);
}

static void expect_sum(MPI_Comm comm, MPI_Op op) {
    int term = rank + 1, sum = 0;
    MPI_Allreduce(&term, &sum, 1, MPI_INT, op, comm);
    CHECK(sum == size * (size + 1) / 2);
}

static void check_sum(void) {
    expect_sum(WORLD, MPI_SUM);
    void *memory;
    CHECK(MPI_Alloc_mem(100, MPI_INFO_NULL, &memory) == MPI_SUCCESS);
    CHECK(MPI_Free_mem(memset(memory, 1, 100)) == MPI_SUCCESS);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI dictates the signature.
static void add_ints(void *in, void *in_out, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)in_out)[i] += ((int *)in)[i];
}

static void check_fallbacks(void) {
    MPI_Op add;
    MPI_Op_create(add_ints, true, &add);
    expect_sum(WORLD, add);
    MPI_Op_free(&add);

    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &size, &(int){true}, false, &ring);
    expect_sum(ring, MPI_SUM);
    int neighbours[2];
    MPI_Request request;
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, neighbours, 1, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(neighbours[0] == (rank + size - 1) % size && neighbours[1] == (rank + 1) % size);
    MPI_Comm_free(&ring);

    int any = rank == 1;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_LOGICAL, MPI_LOR, WORLD);
    CHECK(any == 1);
    expect_sum(WORLD, MPI_SUM);
}

static void make_fatal_mistake(void) {
    MPI_Bcast(&rank, 1, MPI_INT, size, WORLD);
}

static int sum_on_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    expect_sum(WORLD, MPI_SUM);
    return MPI_SUCCESS;
}

static void check_collective_in_finalize(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_deletion, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"movements", check_movements},
    {"reductions", check_reductions},
    {"requests", check_requests},
    {"errors", check_errors},
    {"fatal", make_fatal_mistake},
    {"mismatch", check_mismatch},
    {"sum", check_sum},
    {"fallbacks", check_fallbacks},
    {"finalize", check_collective_in_finalize},
};

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(size <= MAX_SIZE);
    for (int word = 1; word < argc; word++) {
        for (size_t i = 0; i < ARRAY_LEN(scenarios); i++) {
            if (strcmp(argv[word], scenarios[i].name) != 0)
                continue;
            scenarios[i].run();
            if (rank == 0)
                printf("%s\n", scenarios[i].name);
        }
    }
    return MPI_Finalize();
}
