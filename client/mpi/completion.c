/* Every function that takes a request. Each leaves MPI's requests to MPI; see requests.h. */
#include "client/mpi/messages.h"
#include "client/mpi/requests.h"

#include <sched.h>

/* MPI_Request_get_status and its forms for arrays only look. */
enum manner { COLLECT, LOOK };

/* How many of an array's requests are the layer's, and in which state. */
struct census {
    int running;
    int finished;
    int first_finished;
};

static struct request *find_active(MPI_Request handle) {
    struct request *request = request_find(handle);
    return request && request->state != INACTIVE ? request : NULL;
}

static struct request *find_finished(MPI_Request handle) {
    struct request *request = request_find(handle);
    return request && request->state == FINISHED ? request : NULL;
}

static struct census test_each(int count, const MPI_Request *handles) {
    struct census census = {0};
    for (int i = 0; handles && requests.table && i < count; i++) {
        struct request *request = find_active(handles[i]);
        if (!request)
            continue;
        request_test(request);
        if (request->state == RUNNING)
            census.running++;
        else if (census.finished++ == 0)
            census.first_finished = i;
    }
    return census;
}

static int count_theirs(int count, const MPI_Request *handles) {
    int theirs = 0;
    for (int i = 0; handles && i < count; i++)
        theirs += handles[i] != MPI_REQUEST_NULL && !request_find(handles[i]);
    return theirs;
}

/* For a call that has reported `count` of MPI's requests as complete, or MPI_UNDEFINED. */
static void note_ends(enum manner manner, int count) {
    if (manner == COLLECT && count > 0)
        messages_count(-count);
}

static bool has_ours(struct census census) {
    return census.running + census.finished > 0;
}

/* A program that only tests must still move its messages. */
static int report_nothing(int *flag) {
    messages_move();
    *flag = false;
    return MPI_SUCCESS;
}

static void set_empty_status(const struct request *request, MPI_Status *status) {
    if (status != MPI_STATUS_IGNORE)
        REAL(Wait)(&(MPI_Request){request->handle}, status);
}

static int report_one(struct request *request, MPI_Request *handle, MPI_Status *status,
                      enum manner manner) {
    set_empty_status(request, status);
    return manner == COLLECT ? request_collect(request, handle, true) : MPI_SUCCESS;
}

/* The outcome of a call that has a status for each request that it completes. */
struct verdict {
    int code;
    bool has_raised;
    MPI_Status *statuses;
    int status_count;
};

/* MPI writes the error fields only if some request has failed, and then writes them all. */
static void report_among(struct verdict *verdict, int place, MPI_Request *handle,
                         enum manner manner) {
    struct request *request = request_find(*handle);
    int code =
        manner == COLLECT ? request_collect(request, handle, !verdict->has_raised) : request->code;
    bool has_statuses = verdict->statuses != MPI_STATUSES_IGNORE;
    if (code != MPI_SUCCESS && verdict->code == MPI_SUCCESS) {
        verdict->code = MPI_ERR_IN_STATUS;
        verdict->has_raised = true;
        for (int i = 0; has_statuses && i < verdict->status_count; i++)
            verdict->statuses[i].MPI_ERROR = MPI_SUCCESS;
    }
    if (has_statuses && verdict->code != MPI_SUCCESS)
        verdict->statuses[place].MPI_ERROR = code;
}

/* `code` is MPI's for its own requests. */
static int report_all(int code, int count, MPI_Request *handles, MPI_Status *statuses,
                      enum manner manner) {
    struct verdict verdict = {code, code != MPI_SUCCESS, statuses, count};
    for (int i = 0; handles && requests.table && i < count; i++) {
        struct request *request = find_active(handles[i]);
        if (request) {
            request_wait(request);
            report_among(&verdict, i, &handles[i], manner);
        }
    }
    return verdict.code;
}

static int test_all(__typeof__(MPI_Testall) *real, enum manner manner, int count,
                    MPI_Request *handles, int *flag, MPI_Status *statuses) {
    struct census census = test_each(count, handles);
    if (census.running > 0)
        return report_nothing(flag);
    int theirs = count_theirs(count, handles);
    int code = real(count, handles, flag, statuses);
    if (!flag || !*flag)
        return code;
    note_ends(manner, theirs);
    return census.finished > 0 ? report_all(code, count, handles, statuses, manner) : code;
}

/* In these two, `mpi_is_idle` is set if only collectives are left to wait for. */

static int test_any(__typeof__(MPI_Testany) *real, enum manner manner, struct census census,
                    int count, MPI_Request *handles, int *index, int *flag, MPI_Status *status,
                    bool *mpi_is_idle) {
    if (census.finished > 0) {
        *flag = true;
        *index = census.first_finished;
        return report_one(request_find(handles[*index]), &handles[*index], status, manner);
    }
    int code = real(count, handles, index, flag, status);
    note_ends(manner, code == MPI_SUCCESS && *flag && *index != MPI_UNDEFINED);
    *mpi_is_idle = census.running > 0 && code == MPI_SUCCESS && *flag && *index == MPI_UNDEFINED;
    return *mpi_is_idle ? report_nothing(flag) : code;
}

static int test_some(__typeof__(MPI_Testsome) *real, enum manner manner, struct census census,
                     int count, MPI_Request *handles, int *done, int *indices, MPI_Status *statuses,
                     bool *mpi_is_idle) {
    int code = real(count, handles, done, indices, statuses);
    note_ends(manner, code == MPI_SUCCESS ? *done : 0);
    if (!has_ours(census) || code != MPI_SUCCESS)
        return code;
    *mpi_is_idle = *done == MPI_UNDEFINED;
    if (*mpi_is_idle)
        report_nothing(done);

    struct verdict verdict = {MPI_SUCCESS, false, statuses, *done + census.finished};
    for (int i = census.first_finished; *done < verdict.status_count; i++) {
        const struct request *request = find_finished(handles[i]);
        if (!request)
            continue;
        if (statuses != MPI_STATUSES_IGNORE)
            set_empty_status(request, &statuses[*done]);
        report_among(&verdict, *done, &handles[i], manner);
        indices[(*done)++] = i;
    }
    return verdict.code;
}

/* Neither library can wait for the other's requests, so only unmixed collectives allow sleep. */
static void pause_between_tests(bool mpi_is_idle, int count, const MPI_Request *handles) {
    if (mpi_is_idle)
        request_wait_for_any(count, handles);
    else
        sched_yield();
}

static int test_one(struct request *request, MPI_Request *handle, int *flag, MPI_Status *status,
                    enum manner manner) {
    request_test(request);
    if (request->state == RUNNING)
        return report_nothing(flag);
    *flag = true;
    return report_one(request, handle, status, manner);
}

// clang-format off
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own.

SEALED_ENTRY(Wait, (MPI_Request *handle, MPI_Status *status)) {
    struct request *request = handle ? find_active(*handle) : NULL;
    if (!request) {
        note_ends(COLLECT, count_theirs(1, handle));
        return REAL(Wait)(handle, status);
    }
    request_wait(request);
    return report_one(request, handle, status, COLLECT);
}

/* Messages come first: they need this thread's time, and collectives do not. */
SEALED_ENTRY(Waitall, (int count, MPI_Request handles[], MPI_Status statuses[])) {
    note_ends(COLLECT, count_theirs(count, handles));
    return report_all(REAL(Waitall)(count, handles, statuses), count, handles, statuses, COLLECT);
}

SEALED_ENTRY(Waitany, (int count, MPI_Request handles[], int *index, MPI_Status *status)) {
    for (struct census census; has_ours(census = test_each(count, handles));) {
        int found = false;
        bool mpi_is_idle = false;
        int code = test_any(REAL(Testany), COLLECT, census, count, handles, index, &found, status,
                            &mpi_is_idle);
        if (code != MPI_SUCCESS || found)
            return code;
        pause_between_tests(mpi_is_idle, count, handles);
    }
    int code = REAL(Waitany)(count, handles, index, status);
    note_ends(COLLECT, code == MPI_SUCCESS && *index != MPI_UNDEFINED);
    return code;
}

SEALED_ENTRY(Waitsome,
             (int count, MPI_Request handles[], int *done, int indices[], MPI_Status statuses[])) {
    for (struct census census; has_ours(census = test_each(count, handles));) {
        bool mpi_is_idle = false;
        int code = test_some(REAL(Testsome), COLLECT, census, count, handles, done, indices,
                             statuses, &mpi_is_idle);
        if (code != MPI_SUCCESS || *done > 0)
            return code;
        pause_between_tests(mpi_is_idle, count, handles);
    }
    int code = REAL(Waitsome)(count, handles, done, indices, statuses);
    note_ends(COLLECT, code == MPI_SUCCESS ? *done : 0);
    return code;
}

SEALED_ENTRY(Test, (MPI_Request *handle, int *flag, MPI_Status *status)) {
    struct request *request = handle ? find_active(*handle) : NULL;
    if (request)
        return test_one(request, handle, flag, status, COLLECT);
    int theirs = count_theirs(1, handle);
    int code = REAL(Test)(handle, flag, status);
    note_ends(COLLECT, flag && *flag ? theirs : 0);
    return code;
}

SEALED_ENTRY(Request_get_status, (MPI_Request handle, int *flag, MPI_Status *status)) {
    struct request *request = find_active(handle);
    return request ? test_one(request, &handle, flag, status, LOOK)
                   : REAL(Request_get_status)(handle, flag, status);
}

/* The three tests of an array. */
#define ARRAY_TESTS(all, any, some, manner)                                                        \
    SEALED_ENTRY(all, (int count, MPI_Request handles[], int *flag, MPI_Status statuses[])) {      \
        return test_all(REAL(all), manner, count, handles, flag, statuses);                        \
    }                                                                                              \
    SEALED_ENTRY(any, (int count, MPI_Request handles[], int *index, int *flag, MPI_Status *status)) {\
        return test_any(REAL(any), manner, test_each(count, handles), count,                       \
                        handles, index, flag, status, &(bool){false});                             \
    }                                                                                              \
    SEALED_ENTRY(some,                                                                             \
                 (int count, MPI_Request handles[], int *done, int indices[], MPI_Status statuses[])) {\
        return test_some(REAL(some), manner, test_each(count, handles), count,                     \
                         handles, done, indices, statuses, &(bool){false});                        \
    }

ARRAY_TESTS(Testall, Testany, Testsome, COLLECT)
ARRAY_TESTS(Request_get_status_all, Request_get_status_any, Request_get_status_some, LOOK)

SEALED_ENTRY(Start, (MPI_Request *handle)) {
    struct request *request = handle ? request_find(*handle) : NULL;
    if (request)
        return request_start(request);
    messages_count(1);
    return REAL(Start)(handle);
}

SEALED_ENTRY(Startall, (int count, MPI_Request handles[])) {
    if (!handles || count < 0 || count_theirs(count, handles) == count) {
        messages_count(count);
        return REAL(Startall)(count, handles);
    }
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && code == MPI_SUCCESS; i++)
        code = MPI_Start(&handles[i]);
    return code;
}

SEALED_ENTRY(Request_free, (MPI_Request *handle)) {
    struct request *request = handle ? request_find(*handle) : NULL;
    if (!request) {
        note_ends(COLLECT, count_theirs(1, handle));
        return REAL(Request_free)(handle);
    }
    request_destroy(request);
    *handle = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// clang-format on
