/* Communicators from every constructor, in great numbers, and in several threads. */
#include "tests/mpi/checker.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MAX_MADE = 24, THREADS = 3 };

struct collection {
    int count;
    MPI_Comm comms[MAX_MADE];
};

static MPI_Comm *next(struct collection *made) {
    return &made->comms[made->count++];
}

static void make_topologies(struct collection *made) {
    MPI_Comm *grid = next(made);
    MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){true, false}, true, grid);
    MPI_Cart_sub(*grid, (int[]){true, false}, next(made));
    MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, false, next(made));
    int one = 1, left = (rank + size - 1) % size, right = (rank + 1) % size;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &(int){0});
    if (!strstr(library, "MVAPICH")) /* Version 4.1 hangs in it, even without the layer. */
        MPI_Dist_graph_create(WORLD, 1, &rank, &one, &right, &one, MPI_INFO_NULL, true, next(made));
    MPI_Dist_graph_create_adjacent(WORLD, 1, &left, &one, 1, &right, &one, MPI_INFO_NULL, false,
                                   next(made));
}

static void make_from_groups(struct collection *made) {
    MPI_Group all, ends;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){size - 1, 0}, &ends);
    MPI_Comm_create(WORLD, ends, next(made));
    for (int twice = 0; twice < 2 && (rank == 0 || rank == size - 1); twice++)
        MPI_Comm_create_group(WORLD, ends, 0, next(made));
    MPI_Group_free(&ends);
    MPI_Group_free(&all);

    MPI_Comm *half = next(made), both, *merged = next(made);
    MPI_Comm_split(WORLD, rank == 0, 0, half);
    MPI_Intercomm_create(*half, 0, WORLD, rank == 0, 0, &both);
    MPI_Intercomm_merge(both, rank == 0, merged);
    MPI_Comm_dup(*merged, next(made));
    MPI_Comm_free(&both);
}

static void make_each_kind(struct collection *made) {
    MPI_Request request;
    MPI_Comm_dup(WORLD, next(made));
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, next(made));
    MPI_Comm_idup(WORLD, next(made), &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, next(made));
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, next(made));
    make_topologies(made);
    make_from_groups(made);
#ifdef HAS_MPI_4
    MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, next(made), &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Group all;
    MPI_Comm_group(WORLD, &all);
    MPI_Comm_create_from_group(all, "checker", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, next(made));
    MPI_Group_free(&all);
#endif
}

/* Many have the same ranks, and odd ranks come to their first calls in the opposite order. */
static void check_first_calls(const struct collection *made) {
    MPI_Request requests[MAX_MADE];
    MPI_Status statuses[MAX_MADE];
    int own[MAX_MADE], got[MAX_MADE][MAX_SIZE] = {0}, expected[MAX_MADE][MAX_SIZE] = {0};
    for (int turn = 0; turn < made->count; turn++) {
        int i = rank % 2 ? made->count - 1 - turn : turn;
        own[i] = i * MAX_SIZE + rank;
        requests[i] = MPI_REQUEST_NULL;
        if (made->comms[i] != MPI_COMM_NULL)
            MPI_Iallgather(&own[i], 1, MPI_INT, got[i], 1, MPI_INT, made->comms[i], &requests[i]);
    }
    MPI_Waitall(made->count, requests, statuses);
    for (int i = 0; i < made->count; i++)
        if (made->comms[i] != MPI_COMM_NULL)
            PMPI_Allgather(&own[i], 1, MPI_INT, expected[i], 1, MPI_INT, made->comms[i]);
    CHECK_BYTES(got, expected, sizeof got);
}

static int sum_on_deletion(MPI_Comm comm, int key, void *calls, void *state) {
    (void)key, (void)state;
    expect_sum(comm);
    ++*(int *)calls;
    return MPI_SUCCESS;
}

static void check_collective_in_free(void) {
    note("a collective in a callback of MPI_Comm_free");
    MPI_Comm comm;
    int key, calls = 0;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_deletion, &key, NULL);
    MPI_Comm_set_attr(comm, key, &calls);
    MPI_Comm_free(&comm);
    MPI_Comm_free_keyval(&key);
    CHECK(calls == 1);
}

/* Rank 1 starts the call only once rank 0 has freed the communicator. */
static void check_free_waits_for_nobody(void) {
    note("a call outlives its communicator");
    MPI_Comm comm;
    MPI_Request request;
    int sum = 1;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    MPI_Comm_free(&comm);
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == size);
}

/* The groups that this rank has, and any others of its job's shared files. */
static int count_shared_files(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);)
        count += strstr(line, "/memfd:colld") != NULL;
    fclose(maps);
    return count;
}

void check_communicators(void) {
    note("every constructor");
    int files = count_shared_files();
    struct collection made = {0};
    make_each_kind(&made);
    check_first_calls(&made);
    for (int i = 0; i < made.count; i++) {
        if (made.comms[i] != MPI_COMM_NULL) {
            expect_sum(made.comms[i]);
            MPI_Comm_free(&made.comms[i]);
        }
    }
    CHECK(count_shared_files() == files);
    check_collective_in_free();
    if (is_bold)
        check_free_waits_for_nobody();
}

static void sum_without_blocking(MPI_Comm comm, int term) {
    int sum, ranks;
    MPI_Request request;
    MPI_Comm_size(comm, &ranks);
    MPI_Iallreduce(&term, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == term * ranks);
}

/* Ranks free each pair in different orders, and rank 0 sometimes keeps one for longer. */
static void churn(MPI_Comm parent, int rounds, int salt) {
    MPI_Comm kept = MPI_COMM_NULL;
    for (int round = 0; round < rounds; round++) {
        MPI_Comm pair[2];
        MPI_Comm_dup(parent, &pair[0]);
        MPI_Comm_split(parent, 0, round % 3 ? rank : -rank, &pair[1]);
        if (kept != MPI_COMM_NULL)
            MPI_Comm_free(&kept);
        expect_sum(pair[0]);
        sum_without_blocking(pair[1], round + salt);
        MPI_Comm_free(&pair[rank % 2]);
        kept = pair[1 - rank % 2];
        if (rank > 0 || round % 10 != 5)
            MPI_Comm_free(&kept);
    }
}

/* The last communicator comes late, but lasts. */
void check_churn(void) {
    note("short-lived communicators");
    int files = count_shared_files();
    churn(WORLD, 100, 0);
    CHECK(count_shared_files() < files + 40);
    MPI_Comm lasting;
    MPI_Comm_dup(WORLD, &lasting);
    for (int call = 0; call < 150; call++) {
        sum_without_blocking(lasting, call);
        expect_sum(lasting);
    }
    MPI_Comm_free(&lasting);
}

enum { HOP_BOUND_INTS = 8 << 10, THIN_RANKS = 4 };

/* What MPI ignores on a rank is given there as no rank could use it. */
static void move_and_sum(MPI_Comm comm, int block) {
    static int in[HOP_BOUND_INTS + THIN_RANKS], out[ARRAY_LEN(in)];
    int counts[THIN_RANKS] = {block * THIN_RANKS}, places[THIN_RANKS] = {0};
    int at_root = rank == 0 ? block : INT_MAX, elsewhere = rank == 0 ? INT_MAX : block;
    void *gathered = rank == 0 ? MPI_IN_PLACE : out;
    MPI_Bcast(out, block * THIN_RANKS, MPI_INT, 0, comm);
    MPI_Allreduce(in, out, block * THIN_RANKS, MPI_INT, MPI_SUM, comm);
    MPI_Gather(gathered, elsewhere, MPI_INT, in, at_root, MPI_INT, 0, comm);
    MPI_Scatter(in, at_root, MPI_INT, gathered, elsewhere, MPI_INT, 0, comm);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, counts, places, MPI_INT, comm);
    MPI_Alltoall(in, block, MPI_INT, out, block, MPI_INT, comm);
}

/* For five ranks, of which the first four are two on each of two nodes. */
void check_hop_bound(void) {
    MPI_Comm thin;
    MPI_Barrier(WORLD);
    MPI_Comm_split(WORLD, rank < THIN_RANKS ? 0 : MPI_UNDEFINED, 0, &thin);
    if (thin == MPI_COMM_NULL)
        return;
    int files = count_shared_files();
    move_and_sum(thin, HOP_BOUND_INTS / THIN_RANKS);
    CHECK(count_shared_files() == files);
    move_and_sum(thin, HOP_BOUND_INTS / THIN_RANKS + 1);
    CHECK(count_shared_files() > files);
    MPI_Comm_free(&thin);
}

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm comm;
};

// NOLINTNEXTLINE(readability-non-const-parameter): MPI dictates the signature.
static void add_ints(void *left, void *right, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[i] += ((int *)left)[i];
}

static void *work(void *context) {
    const struct worker *worker = context;
    MPI_Op add;
    MPI_Op_create(add_ints, true, &add);
    for (int round = 0; round < 100; round++) {
        int term = round * THREADS + worker->number, sum;
        MPI_Allreduce(&term, &sum, 1, MPI_INT, round % 2 ? add : MPI_SUM, worker->comm);
        CHECK(sum == term * size);
        sum_without_blocking(worker->comm, term);
    }
    MPI_Op_free(&add);
    churn(worker->comm, 8, 1000 * worker->number);
    return NULL;
}

void check_threads(void) {
    note("threads");
    MPI_Comm copy;
    for (int i = 0; i < 56; i++) { /* So that the workers' own come both early and late. */
        MPI_Comm_dup(WORLD, &copy);
        MPI_Comm_free(&copy);
    }
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        MPI_Comm_dup(WORLD, &workers[i].comm);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].comm);
    }
}
