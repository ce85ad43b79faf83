#include "client/mpi/messages.h"

#include "client/mpi/communicator.h"

/* A probe moves only a fragment or two of a long message. */
enum { PROBES_PER_SLOW_TURN = 8 };

/* Nothing is ever sent on it. MPICH makes no progress for a probe of a communicator of one rank. */
static MPI_Comm silent_world;

/* Requests that the layer did not see start, and inactive ones, make it too low. */
static _Atomic long pending;

_Atomic uint8_t messages_turn;

void messages_open(void) {
    REAL(Comm_dup)(MPI_COMM_WORLD, &silent_world);
}

void messages_close(void) {
    REAL(Comm_free)(&silent_world);
}

void messages_count(int change) {
    long after = counter_add(&pending, change);
    if (after < 0)
        counter_add(&pending, -after);
    if (world && (after > 0) != (after - change > 0))
        colld_hurry_idle_hook(world, pending > 0);
}

void messages_move(void) {
    int found;
    REAL(Iprobe)(MPI_ANY_SOURCE, MPI_ANY_TAG, silent_world, &found, MPI_STATUS_IGNORE);
}

void messages_move_when_idle(void *unused) {
    (void)unused;
    for (int probes = pending > 0 ? 1 : PROBES_PER_SLOW_TURN; probes > 0; probes--)
        messages_move();
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `Buffer` is a type.
#define STARTER(name, Buffer)                                                                      \
    ENTRY(name, (Buffer buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,    \
                 MPI_Request *request), (buffer, count, type, peer, tag, comm, request)) {         \
        messages_count(1);                                                                         \
        return REAL(name)(buffer, count, type, peer, tag, comm, request);                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

STARTER(Isend, const void *)
STARTER(Issend, const void *)
STARTER(Irsend, const void *)
STARTER(Irecv, void *)
// clang-format on
