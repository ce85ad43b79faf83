/* A plain MPI program that checks the layer. Its arguments name scenarios, and it prints the name
 * of each that passes. */
#pragma once

#include "proto/base.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

extern int rank, size;

/* A failure aborts the job, and prints the last note to say which case it was. */
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
void check(bool holds, const char *condition, const char *file, int line);
void note(const char *format, ...) PRINTF_LIKE(1, 2);

/* The ways to make a call. MPI's own implementation, past the layer, gives the expected results. */
enum mode { REFERENCE, BLOCKING, NONBLOCKING };

#define CALL(mode, request, Blocking, Nonblocking, ...)         \
    ((mode) == REFERENCE  ? PMPI_##Blocking(__VA_ARGS__, WORLD) \
     : (mode) == BLOCKING ? MPI_##Blocking(__VA_ARGS__, WORLD)  \
                          : MPI_##Nonblocking(__VA_ARGS__, WORLD, request))

enum { MAX_SIZE = 8 };

void check_movements(void);
void check_reductions(void);
void check_requests(void);
void check_errors(void);
void check_mismatch(void); /* No collective works after it. */
