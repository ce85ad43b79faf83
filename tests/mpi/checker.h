/* A plain MPI program that checks the layer. Its arguments name scenarios. For each that passes, it
 * prints the name and a digest of all ranks' results, which must not depend on the layer. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define WORLD MPI_COMM_WORLD

extern int rank, size;

enum { MAX_SIZE = 9 };

/* A failure aborts the job, and prints the last note to say which case it was. */
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
void check(bool holds, const char *condition, const char *file, int line);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Also adds them to the digest. */
#define CHECK_BYTES(got, expected, bytes) CHECK(memcmp(digest(got, bytes), expected, bytes) == 0)
const void *digest(const void *data, size_t bytes);

/* Checks an allreduce of each rank's number plus one. */
void expect_sum(MPI_Comm comm);

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4
#define INIT(Name) MPI_##Name##_init
#else
#include <mpi-ext.h>
#define INIT(Name) MPIX_##Name##_init
#endif

#ifdef LARGE_COUNTS
typedef MPI_Count count_type;
typedef MPI_Aint offset_type;
#define SIZED_(function) function##_c
#else
typedef int count_type;
typedef int offset_type;
#define SIZED_(function) function
#endif
#define SIZED(function) SIZED_(function)

/* The ways to make a call. MPI's own implementation, past the layer, gives the expected results. */
enum mode { REFERENCE, BLOCKING, NONBLOCKING, PERSISTENT, MODES };

#define CALL(mode, request, Name, name, ...)                                   \
    ((mode) == REFERENCE     ? SIZED(PMPI_##Name)(__VA_ARGS__, WORLD)          \
     : (mode) == BLOCKING    ? SIZED(MPI_##Name)(__VA_ARGS__, WORLD)           \
     : (mode) == NONBLOCKING ? SIZED(MPI_I##name)(__VA_ARGS__, WORLD, request) \
                             : SIZED(INIT(Name))(__VA_ARGS__, WORLD, MPI_INFO_NULL, request))

/* Completes a CALL. If the checker is bold, a persistent one runs twice, each time after `fill`. */
void finish_call(enum mode mode, MPI_Request *request, void (*fill)(const void *context),
                 const void *context);

/* Set by the scenario "bold", for what the layer takes and some MPI does not: to free the types,
 * operation or communicator of a running call, to change an input once its persistent request is
 * made, to start such requests in different orders, to give no buffer for a result that the rank
 * does not get, or to send from the output. */
extern bool is_bold;

enum memory_kind { ORDINARY, FROM_MPI, ON_GPU };

/* The host's two kinds take turns, until a scenario has loaded a GPU. */
enum memory_kind choose_memory(int turn);

struct memory {
    enum memory_kind kind;
    size_t bytes;
    void *for_mpi;
    void *for_host; /* The same bytes, or for a GPU a copy of them. */
};

struct memory memory_create(enum memory_kind kind, size_t bytes);
void memory_destroy(struct memory memory);

/* These bring a copy up to date. */
void memory_send_to_mpi(const struct memory *memory);
void memory_fetch_for_host(const struct memory *memory);

void load_mock_gpu(void);
void load_real_gpu(void);
void check_movements(void);
void check_reductions(void);
void check_large_operands(void);
void check_types(void);
void check_communicators(void);
void check_churn(void);
void check_hop_bound(void);
void check_threads(void);
void check_requests(void);
void check_polling(void);
void check_windows(void);
void check_huge(void);
void check_errors(void);
void check_mismatch(void);
