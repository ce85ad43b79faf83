#include "tests/mpi/checker.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

int rank, size;
bool is_bold;
static char last_note[256];
static uint64_t results;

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

const void *digest(const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, MIN(sizeof word, bytes - done));
        results = (results ^ results >> 29 ^ word) * UINT64_C(0x100000001b3);
    }
    return data;
}

void finish_call(enum mode mode, MPI_Request *request, void (*fill)(const void *context),
                 const void *context) {
    for (int run = 0; mode == PERSISTENT && run < 1 + is_bold; run++) {
        if (is_bold)
            fill(context);
        MPI_Start(request);
        MPI_Wait(request, MPI_STATUS_IGNORE);
    }
    if (mode == PERSISTENT)
        MPI_Request_free(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    CHECK(*request == MPI_REQUEST_NULL);
}

void expect_sum(MPI_Comm comm) {
    int own, ranks, sum = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &ranks);
    MPI_Allreduce(&(int){own + 1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(sum == ranks * (ranks + 1) / 2);
}

static void check_sum(void) {
    expect_sum(WORLD);
    struct memory memory = memory_create(FROM_MPI, 100);
    memset(memory.for_host, 1, memory.bytes);
    memory_destroy(memory);
}

static void check_intercommunicator(void) {
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, rank == 0, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 0, 0, &both);
    int others = 0;
    MPI_Allreduce(&(int){1}, &others, 1, MPI_INT, MPI_SUM, both);
    CHECK(others == (rank == 0 ? size - 1 : 1));
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

/* Rank 1 then cannot take the files of a group. Returns the limit to restore. */
static struct rlimit forbid_descriptors(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){rank == 1 ? 0 : limit.rlim_cur, limit.rlim_max});
    return limit;
}

static void check_without_descriptors(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    struct rlimit limit = forbid_descriptors();
    expect_sum(comm);
    setrlimit(RLIMIT_NOFILE, &limit);
    expect_sum(comm);
    MPI_Comm_free(&comm);
}

/* A nonblocking call cannot agree to fall back, so it fails, and so do all later ones. */
static void check_lost_group(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    struct rlimit limit = forbid_descriptors();
    int code = MPI_Ibarrier(comm, &request);
    setrlimit(RLIMIT_NOFILE, &limit);
    CHECK(code != MPI_SUCCESS || MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Barrier(comm) != MPI_SUCCESS);
    MPI_Comm_free(&comm);
}

static void check_fallbacks(void) {
    check_without_descriptors();
    expect_sum(MPI_COMM_SELF);
    expect_sum(WORLD);
    check_intercommunicator();

    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &size, &(int){true}, false, &ring);
    int neighbours[2];
    MPI_Request request;
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, neighbours, 1, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(neighbours[0] == (rank + size - 1) % size && neighbours[1] == (rank + 1) % size);
    MPI_Comm_free(&ring);
}

static void be_bold(void) {
    is_bold = true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI dictates the signature.
static void fail_with_note(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(*code, text, &(int){0});
    fprintf(stderr, "%s\n", text);
    CHECK(*code == MPI_SUCCESS);
}

static void make_fatal_mistake(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Bcast(&rank, 1, MPI_INT, size, WORLD);
}

static int sum_on_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    expect_sum(WORLD);
    return MPI_SUCCESS;
}

static void check_collective_in_finalize(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_deletion, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static const struct scenario {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"movements", check_movements},
    {"reductions", check_reductions},
    {"types", check_types},
    {"communicators", check_communicators},
    {"churn", check_churn},
    {"threads", check_threads}, /* It must come first. */
    {"requests", check_requests},
    {"windows", check_windows},
    {"large_operands", check_large_operands},
    {"huge", check_huge},
    {"sum", check_sum},
    {"fallbacks", check_fallbacks},
    {"finalize", check_collective_in_finalize},
    /* These need the layer. */
    {"bold", be_bold},
    {"gpu", load_mock_gpu},
    {"real_gpu", load_real_gpu},
    {"errors", check_errors},
    {"mismatch", check_mismatch},
    {"hop_bound", check_hop_bound},
    {"polling", check_polling},
    {"lost_group", check_lost_group},
    {"fatal", make_fatal_mistake},
};

static void run(const struct scenario *scenario) {
    results = (uint64_t)rank;
    scenario->run();
    PMPI_Allreduce(MPI_IN_PLACE, &results, 1, MPI_UINT64_T, MPI_BXOR, WORLD);
    if (rank == 0)
        printf("%s %016" PRIx64 "\n", scenario->name, results);
}

int main(int argc, char **argv) {
    int wanted = argc > 1 && !strcmp(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(provided >= wanted && size >= 2 && size <= MAX_SIZE);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(fail_with_note, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < ARRAY_LEN(scenarios); i++)
            if (strcmp(argv[word], scenarios[i].name) == 0)
                run(&scenarios[i]);
    return MPI_Finalize();
}
