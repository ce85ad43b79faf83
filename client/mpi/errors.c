#include "client/mpi/errors.h"

#include "client/mpi/entry.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/* MPI has only so many codes and frees none, so these take turns. MPICH 4.0 loses the text of a
 * code that is added to a standard class. So they have a class of their own, and MPI_Error_class
 * mends that. */
static struct slot {
    _Atomic int code; /* Or 0. */
    _Atomic int standard_class;
} slots[256];

/* NULL if MPI refuses. */
static struct slot *next_slot(void) {
    static int own_class;
    static size_t turn;
    struct slot *slot = &slots[turn++ % ARRAY_LEN(slots)];
    int code = slot->code;
    if ((!own_class && REAL(Add_error_class)(&own_class) != MPI_SUCCESS) ||
        (!code && REAL(Add_error_code)(own_class, &code) != MPI_SUCCESS))
        return NULL;
    slot->code = code;
    return slot;
}

SEALED_ENTRY(Error_class, (int errorcode, int *errorclass)) {
    int code = REAL(Error_class)(errorcode, errorclass);
    for (size_t i = 0; code == MPI_SUCCESS && i < ARRAY_LEN(slots) && slots[i].code; i++)
        if (slots[i].code == errorcode)
            *errorclass = slots[i].standard_class;
    return code;
}

int error_code(int error_class, const char *format, ...) {
    char text[MPI_MAX_ERROR_STRING] = "colld: ";
    const size_t prefix = sizeof "colld: " - 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - prefix, format, arguments);
    va_end(arguments);

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct slot *slot = next_slot();
    if (slot) {
        slot->standard_class = error_class;
        REAL(Add_error_string)(slot->code, text);
    }
    pthread_mutex_unlock(&lock);
    return slot ? slot->code : error_class;
}

static int class_of(colld_status status) {
    switch (status) {
    case COLLD_ERR_INVALID:
        return MPI_ERR_ARG;
    case COLLD_ERR_MISMATCH:
        return MPI_ERR_NOT_SAME;
    case COLLD_ERR_RESOURCE:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_OTHER;
    }
}

int error_from_status(colld_status status) {
    return status == COLLD_OK ? MPI_SUCCESS
                              : error_code(class_of(status), "%s", colld_last_error());
}

int error_out_of_memory(void) {
    return error_code(MPI_ERR_NO_MEM, "out of memory");
}

/* MPI would print it too, but through its launcher, where Open MPI 4.1 can lose it. */
static void print_if_fatal(MPI_Comm communicator, int code) {
    MPI_Errhandler handler;
    REAL(Comm_get_errhandler)(communicator, &handler);
    char text[MPI_MAX_ERROR_STRING];
    int length;
    static atomic_flag printed = ATOMIC_FLAG_INIT; /* Many requests may fail for one cause. */
    if (handler == MPI_ERRORS_ARE_FATAL && !atomic_flag_test_and_set(&printed) &&
        REAL(Error_string)(code, text, &length) == MPI_SUCCESS) {
        fprintf(stderr, "%s\n", text);
        await_stderr();
    }
    REAL(Errhandler_free)(&handler);
}

int error_raise(MPI_Comm communicator, int code) {
    print_if_fatal(communicator, code);
    REAL(Comm_call_errhandler)(communicator, code);
    return code;
}
