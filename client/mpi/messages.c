#include "client/mpi/messages.h"

#include "client/mpi/communicator.h"

/* A probe moves only a fragment or two of a long message. */
enum { PROBES_PER_SLOW_TURN = 8 };

/* Nothing is ever sent on it. MPICH makes no progress for a probe of a communicator of one rank.
 * Open MPI does, and takes tens of milliseconds to connect for a copy of the world. */
static MPI_Comm silent;
#ifdef OPEN_MPI
#define SILENT_RANKS MPI_COMM_SELF
#else
#define SILENT_RANKS MPI_COMM_WORLD
#endif

/* Requests that the layer did not see start, and inactive ones, make it too low. */
static _Atomic long pending;

/* Windows that other ranks may be using through this one. */
static _Atomic long exposures;

_Atomic uint8_t messages_turn;

void messages_open(void) {
    REAL(Comm_dup)(SILENT_RANKS, &silent);
}

void messages_close(void) {
    REAL(Comm_free)(&silent);
}

static bool has_work_in_hand(void) {
    return pending > 0 || exposures > 0;
}

static void set_pace(void) {
    if (world)
        colld_hurry_idle_hook(world, has_work_in_hand());
}

void messages_count(int change) {
    long after = counter_add(&pending, change);
    if (after < 0)
        counter_add(&pending, -after);
    if ((after > 0) != (after - change > 0))
        set_pace();
}

void messages_move(void) {
    int found;
    REAL(Iprobe)(MPI_ANY_SOURCE, MPI_ANY_TAG, silent, &found, MPI_STATUS_IGNORE);
}

void messages_move_when_idle(void *unused) {
    (void)unused;
    for (int probes = has_work_in_hand() ? 1 : PROBES_PER_SLOW_TURN; probes > 0; probes--)
        messages_move();
}

static int count_exposure(int code, int change) {
    if (code == MPI_SUCCESS)
        exposures += change;
    set_pace();
    return code;
}

static bool needs_its_owner(const MPI_Win *window) {
    int *flavor = NULL, found = false;
    if (window && *window != MPI_WIN_NULL)
        REAL(Win_get_attr)(*window, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    return found && *flavor != MPI_WIN_FLAVOR_SHARED;
}

ENTRY(Win_free, (MPI_Win * window), (window)) {
    int change = -needs_its_owner(window);
    return count_exposure(REAL(Win_free)(window), change);
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `Buffer` is a type.
#define STARTER(name, Buffer)                                                                      \
    ENTRY(name, (Buffer buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,    \
                 MPI_Request *request), (buffer, count, type, peer, tag, comm, request)) {         \
        messages_count(1);                                                                         \
        return REAL(name)(buffer, count, type, peer, tag, comm, request);                          \
    }
#define EXPOSER(name, parameters, arguments)                                                       \
    ENTRY(name, parameters, arguments) { return count_exposure(REAL(name) arguments, 1); }
#define WINDOW_MAKERS(suffix, Unit)                                                                \
    EXPOSER(Win_create##suffix, (void *base, MPI_Aint size, Unit unit, MPI_Info info,              \
            MPI_Comm comm, MPI_Win *window), (base, size, unit, info, comm, window))               \
    EXPOSER(Win_allocate##suffix, (MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm,         \
            void *base, MPI_Win *window), (size, unit, info, comm, base, window))
// NOLINTEND(bugprone-macro-parentheses)

WINDOW_MAKERS(, int)
#ifndef OPEN_MPI
WINDOW_MAKERS(_c, MPI_Aint)
#endif
EXPOSER(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *window), (info, comm, window))

STARTER(Isend, const void *)
STARTER(Issend, const void *)
STARTER(Irsend, const void *)
STARTER(Ibsend, const void *)
STARTER(Irecv, void *)
// clang-format on
