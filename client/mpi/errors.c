#include "client/mpi/errors.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

int error_code(int error_class, const char *format, ...) {
    char text[MPI_MAX_ERROR_STRING] = "colld: ";
    const size_t prefix = sizeof "colld: " - 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - prefix, format, arguments);
    va_end(arguments);

    int code;
    if (PMPI_Add_error_code(error_class, &code) != MPI_SUCCESS)
        return error_class;
    PMPI_Add_error_string(code, text);
    return code;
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

void error_print_if_fatal(MPI_Comm communicator, int code) {
    MPI_Errhandler handler;
    PMPI_Comm_get_errhandler(communicator, &handler);
    char text[MPI_MAX_ERROR_STRING];
    int length;
    static atomic_flag printed = ATOMIC_FLAG_INIT; /* Many requests may fail for one cause. */
    if (handler == MPI_ERRORS_ARE_FATAL && !atomic_flag_test_and_set(&printed) &&
        PMPI_Error_string(code, text, &length) == MPI_SUCCESS)
        fprintf(stderr, "%s\n", text);
    PMPI_Errhandler_free(&handler);
}

int error_raise(MPI_Comm communicator, int code) {
    error_print_if_fatal(communicator, code);
    PMPI_Comm_call_errhandler(communicator, code);
    return code;
}
