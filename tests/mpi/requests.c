/* Requests in every form of wait and test, MPI's progress during a collective, and errors. */
#include "tests/mpi/checker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum form { WAIT, WAITALL, WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, GET_STATUS, FORMS };

enum { COLLECTIVES = 40, MAX_REQUESTS = COLLECTIVES + 2 };

static int first_active(const MPI_Request *requests, int count) {
    int i = 0;
    while (i < count && requests[i] == MPI_REQUEST_NULL)
        i++;
    return i;
}

/* One call. If it fails, the first status holds the reason. */
static int advance(enum form form, int count, MPI_Request *requests, MPI_Status *statuses) {
    MPI_Request *first = &requests[first_active(requests, count)];
    int flag = false, index, indices[MAX_REQUESTS];
    switch (form) {
    case WAIT:
        return MPI_Wait(first, statuses);
    case WAITALL:
        return MPI_Waitall(count, requests, statuses);
    case WAITANY:
        return MPI_Waitany(count, requests, &index, statuses);
    case WAITSOME:
        return MPI_Waitsome(count, requests, &index, indices, statuses);
    case TEST:
        return MPI_Test(first, &flag, statuses);
    case TESTALL:
        return MPI_Testall(count, requests, &flag, statuses);
    case TESTANY:
        return MPI_Testany(count, requests, &index, &flag, statuses);
    case TESTSOME:
        return MPI_Testsome(count, requests, &index, indices, statuses);
    default:
        MPI_Request_get_status(*first, &flag, statuses);
        return flag ? MPI_Wait(first, statuses) : MPI_SUCCESS;
    }
}

/* Returns the first error. */
static int complete(enum form form, int count, MPI_Request *requests) {
    MPI_Status statuses[MAX_REQUESTS];
    int code = MPI_SUCCESS;
    while (code == MPI_SUCCESS && first_active(requests, count) < count)
        code = advance(form, count, requests, statuses);
    return code == MPI_ERR_IN_STATUS ? statuses[0].MPI_ERROR : code;
}

static void check_form(enum form form, bool with_messages) {
    note("form %d, with messages %d", form, with_messages);
    MPI_Request requests[MAX_REQUESTS] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int sums[COLLECTIVES], left = (rank + size - 1) % size, received = -1;
    for (int i = 0; i < COLLECTIVES; i++) {
        sums[i] = i * (rank + 1);
        MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[2 + i]);
    }
    if (with_messages) {
        MPI_Irecv(&received, 1, MPI_INT, left, 0, WORLD, &requests[0]);
        MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &requests[1]);
    }
    CHECK(complete(form, MAX_REQUESTS, requests) == MPI_SUCCESS);
    CHECK(received == (with_messages ? left : -1));
    for (int i = 0; i < COLLECTIVES; i++)
        CHECK(sums[i] == i * size * (size + 1) / 2);
}

/* Rank 1 starts the collective only once rank 0 has seen the message complete. */
static void check_a_message_overtakes_a_collective(void) {
    note("a message overtakes a collective");
    MPI_Request requests[2];
    int index;
    if (rank == 1) {
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Ibarrier(WORLD, &requests[0]);
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == 1);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* Rank 1 reaches the barrier only if rank 0, already in it, takes a long message. */
static void check_messages_move_during(enum mode mode) {
    note("messages move during a barrier, mode %d", mode);
    static char message[1 << 20];
    MPI_Request receive = MPI_REQUEST_NULL, barrier = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Irecv(message, sizeof message, MPI_CHAR, 1, 0, WORLD, &receive);
    if (rank == 1)
        MPI_Ssend(memset(message, mode, sizeof message), sizeof message, MPI_CHAR, 0, 0, WORLD);
    if (mode == BLOCKING)
        MPI_Barrier(WORLD);
    else
        MPI_Ibarrier(WORLD, &barrier);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    CHECK(rank > 1 || message[sizeof message - 1] == (char)mode);
}

/* Rank 1 polls until rank 0 has taken its message. Rank 0 comes last to each call, so never waits.
 */
static void check_messages_move_in_a_late_rank(enum mode mode) {
    note("messages move in a rank that never waits, mode %d", mode);
    MPI_Request message = MPI_REQUEST_NULL, poll = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &message);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        usleep(5000);
        MPI_Issend(NULL, 0, MPI_INT, 0, 0, WORLD, &message);
    }
    int is_taken = false;
    if (mode == PERSISTENT)
        CALL(mode, &poll, Bcast, bcast, &is_taken, 1, MPI_INT, 1);
    for (int round = 0; !is_taken; round++) {
        CHECK(round < 2000);
        if (rank == 0)
            usleep(round == 0 ? 10000 : 500);
        if (rank == 1)
            MPI_Test(&message, &is_taken, MPI_STATUS_IGNORE);
        if (mode == PERSISTENT)
            MPI_Start(&poll);
        else
            CALL(mode, &poll, Bcast, bcast, &is_taken, 1, MPI_INT, 1);
        MPI_Wait(&poll, MPI_STATUS_IGNORE);
    }
    if (mode == PERSISTENT)
        MPI_Request_free(&poll);
    MPI_Wait(&message, MPI_STATUS_IGNORE);
}

void check_polling(void) {
    for (enum mode mode = BLOCKING; mode < MODES; mode++)
        check_messages_move_in_a_late_rank(mode);
}

/* Each of rank 1's accesses may need rank 0, which waits in a barrier. At the pace of a rank with
 * nothing in hand, they would take half a minute. */
void check_windows(void) {
    enum { ACCESSES = 300, PATIENCE_S = 10 };
    int *memory;
    MPI_Win window;
#ifdef OPEN_MPI /* The tests' transport has no other kind. */
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
#else
    int own;
    memory = &own;
    MPI_Win_create(memory, sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &window);
#endif
    *memory = 0;
    MPI_Barrier(WORLD);
    double began = MPI_Wtime();
    for (int access = 0; rank == 1 && access < ACCESSES; access++) {
        int one = 1, before = -1;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 0, MPI_SUM, window);
        MPI_Win_unlock(0, window);
        CHECK(before == access && MPI_Wtime() - began < PATIENCE_S);
    }
    MPI_Barrier(WORLD);
    CHECK(MPI_Win_free(&window) == MPI_SUCCESS && window == MPI_WIN_NULL);
}

/* The standard lets ranks start them in any order. */
static void check_persistent_requests(void) {
    note("persistent requests");
    int in[2], out[2], received, left = (rank + size - 1) % size;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int i = 0; i < 2; i++)
        INIT(Allreduce)(&in[i], &out[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
    MPI_Recv_init(&received, 1, MPI_INT, left, 0, WORLD, &requests[2]);
    MPI_Send_init(in, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &requests[3]);
    for (int step = 1; step <= 4; step++) {
        int index = MPI_UNDEFINED;
        if (is_bold) /* MPICH 4.0 waits for ever. */
            MPI_Waitany(4, requests, &index, statuses);
        CHECK(index == MPI_UNDEFINED);
        in[0] = step;
        in[1] = 10 * step;
        bool swaps = is_bold && (rank + step) % 2;
        MPI_Startall(4,
                     (MPI_Request[]){requests[swaps], requests[2], requests[3], requests[!swaps]});
        expect_sum(WORLD);
        MPI_Waitall(4, requests, statuses);
        CHECK(out[0] == step * size && out[1] == 10 * step * size && received == step);
        CHECK(statuses[2].MPI_SOURCE == left);
    }
    for (int i = 0; i < 4; i++)
        CHECK(MPI_Request_free(&requests[i]) == MPI_SUCCESS && requests[i] == MPI_REQUEST_NULL);
}

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
static void check_looking_at_arrays(void) {
    note("looking at arrays");
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    int flag = false, index, done = 0;
    MPI_Ibarrier(WORLD, &requests[1]);
    while (done == 0)
        MPI_Request_get_status_some(2, requests, &done, &index, statuses);
    CHECK(done == 1 && index == 1);
    MPI_Request_get_status_any(2, requests, &index, &flag, statuses);
    CHECK(flag && index == 1);
    MPI_Request_get_status_all(2, requests, &flag, statuses);
    CHECK(flag && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitall(2, requests, statuses);
}
#endif

void check_requests(void) {
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    check_looking_at_arrays();
#endif
    check_persistent_requests();
    for (enum form form = 0; form < FORMS; form++) {
        check_form(form, false);
        check_form(form, true);
    }
    check_a_message_overtakes_a_collective();
    check_messages_move_during(BLOCKING);
    check_messages_move_during(NONBLOCKING);
}

static int errors_handled;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI dictates the signature.
static void count_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    errors_handled++;
}

static void expect_error(int code, int expected_class, const char *expected_words) {
    char text[MPI_MAX_ERROR_STRING];
    int error_class, length;
    MPI_Error_class(code, &error_class);
    MPI_Error_string(code, text, &length);
    note("the error was \"%s\"", text);
    CHECK(error_class == expected_class && strstr(text, expected_words));
    CHECK(errors_handled == 1);
    errors_handled = 0;
}

/* The world's handler stays fatal. */
static MPI_Comm create_counting_errors(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    expect_sum(comm);
    return comm;
}

void check_errors(void) {
    MPI_Comm comm = create_counting_errors();
    int in[2] = {0}, out[2 * MAX_SIZE];
    expect_error(MPI_Bcast(in, 1, MPI_INT, size, comm), MPI_ERR_ROOT, "colld: the root");
    expect_error(MPI_Bcast(in, -1, MPI_INT, 0, comm), MPI_ERR_COUNT, "-1 is negative");
    expect_error(MPI_Bcast(in, 1, MPI_DATATYPE_NULL, 0, comm), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    expect_error(MPI_Scan(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "IN_PLACE");
    expect_error(MPI_Allgather(in, 1, MPI_INT, out, 2, MPI_INT, comm), MPI_ERR_TRUNCATE,
                 "4 bytes but receives 8");
    expect_error(MPI_Allreduce(in, NULL, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_ARG, "NULL");

    CHECK(MPI_Barrier(comm) == MPI_SUCCESS); /* None of those harmed the group. */

    for (int i = 0; i < 9000; i++) /* More than MPICH has codes. */
        expect_error(MPI_Bcast(in, 1, MPI_INT, -1, comm), MPI_ERR_ROOT, "the root -1");
    MPI_Comm_free(&comm);
}

/* Rank 0 spoils the group only when the others have a request running for each form. */
void check_mismatch(void) {
    static const char culprit[] = "allreduce(2 int32, sum)";
    MPI_Comm comm = create_counting_errors();
    int values[FORMS] = {0};
    if (rank == 0) {
        PMPI_Barrier(WORLD);
        expect_error(MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, comm),
                     MPI_ERR_NOT_SAME, culprit);
        MPI_Comm_free(&comm);
        return;
    }
    MPI_Request requests[FORMS];
    for (enum form form = 0; form < FORMS; form++)
        MPI_Iallreduce(MPI_IN_PLACE, &values[form], 1, MPI_INT, MPI_SUM, comm, &requests[form]);
    PMPI_Barrier(WORLD);
    for (enum form form = 0; form < FORMS; form++)
        expect_error(complete(form, 1, &requests[form]), MPI_ERR_NOT_SAME, culprit);
    MPI_Comm_free(&comm);
}
