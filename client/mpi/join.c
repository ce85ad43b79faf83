#include "client/mpi/join.h"

#include "client/mpi/messages.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* All ranks begin to join at once, so a long wait means that another has been refused. */
enum { JOIN_TIMEOUT_MS = 30000, JOIN_POLL_US = 200 };

/* What rank 0 decides for all. */
struct proposal {
    char job[96];
    char root[320]; /* Empty if rank 0's daemon has no key. */
    char socket[128];
};

/* How a step went on this rank. Of several problems, the most telling is the one to print. */
struct outcome {
    enum { FINE, CONSEQUENCE, CAUSE } severity;
    char text[512];
};

static void set_outcome(struct outcome *outcome, int severity, const char *text) {
    outcome->severity = severity;
    snprintf(outcome->text, sizeof outcome->text, "%s", text);
}

static void note_status(struct outcome *outcome, colld_status status) {
    if (status != COLLD_OK)
        set_outcome(outcome, status == COLLD_ERR_TIMEOUT ? CONSEQUENCE : CAUSE, colld_last_error());
}

static bool is_fine_everywhere(const struct outcome *outcome, int rank) {
    struct {
        int severity;
        int rank;
    } worst = {outcome->severity, rank};
    REAL(Allreduce)(MPI_IN_PLACE, &worst, 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD);
    if (worst.severity != FINE && worst.rank == rank) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        fprintf(stderr, "colld: warning: all collectives are left to MPI; rank %d on %s: %s\n",
                rank, host, outcome->text);
    }
    return worst.severity == FINE;
}

static const char *setting(const char *variable, const char *otherwise) {
    const char *value = getenv(variable);
    return value && *value ? value : otherwise;
}

static struct proposal propose(const char *address) {
    uint64_t nonce = 0;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        nonce = (uint64_t)time(NULL) << 32 | (uint64_t)getpid();
    struct proposal proposal = {0};
    snprintf(proposal.job, sizeof proposal.job, "%.64s-%016" PRIx64, program_invocation_short_name,
             nonce);
    snprintf(proposal.root, sizeof proposal.root, "%s",
             *address ? setting("COLLD_ROOT", address) : "");
    snprintf(proposal.socket, sizeof proposal.socket, "%s", setting("COLLD_SOCKET", ""));
    return proposal;
}

static bool is_on_one_host(int size) {
    MPI_Comm host;
    int ranks_here;
    REAL(Comm_split_type)(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    REAL(Comm_size)(host, &ranks_here);
    REAL(Comm_free)(&host);
    return ranks_here == size;
}

/* Daemons with keys can reach one another. One without must be the daemon of every rank. */
static bool can_reach_root(const struct proposal *proposal, const char *address, int size) {
    if (*proposal->root)
        return *address;
    return is_on_one_host(size) &&
           (!*address && strcmp(proposal->socket, setting("COLLD_SOCKET", "")) == 0);
}

struct attempt {
    colld_identity identity;
    colld_group *group;
    struct outcome outcome;
};

static void *attempt_join(void *context) {
    struct attempt *attempt = context;
    note_status(&attempt->outcome, colld_join(&attempt->identity, &attempt->group));
    return NULL;
}

/* Another rank may still need a message that MPI has only queued here, and there is no idle hook
 * before there is a job. So a thread joins, while this one keeps MPI moving. */
static void join_while_progressing(struct attempt *attempt) {
    pthread_t joiner;
    if (pthread_create(&joiner, NULL, attempt_join, attempt) != 0) {
        set_outcome(&attempt->outcome, CAUSE, "cannot start a thread");
        return;
    }
    while (pthread_tryjoin_np(joiner, NULL) == EBUSY) {
        messages_move_when_idle(NULL);
        usleep(JOIN_POLL_US);
    }
}

colld_group *join_world(int rank, int size) {
    struct attempt attempt = {0};
    char address[COLLD_ADDRESS_BYTES] = "";
    note_status(&attempt.outcome, colld_daemon_address(NULL, address));
    if (!is_fine_everywhere(&attempt.outcome, rank))
        return NULL;

    struct proposal proposal = propose(address);
    REAL(Bcast)(&proposal, sizeof proposal, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (!can_reach_root(&proposal, address, size))
        set_outcome(&attempt.outcome, CAUSE,
                    "the job spans several daemons, and not all have a key; start each with the "
                    "same --key-file");
    if (!is_fine_everywhere(&attempt.outcome, rank))
        return NULL;

    attempt.identity = (colld_identity){
        .job = proposal.job,
        .rank = rank,
        .size = size,
        .root = *proposal.root ? proposal.root : NULL,
        .timeout_ms = setting("COLLD_JOIN_TIMEOUT", NULL) ? 0 : JOIN_TIMEOUT_MS,
        .has_fallback = true,
    };
    join_while_progressing(&attempt);
    if (is_fine_everywhere(&attempt.outcome, rank))
        return attempt.group;
    if (attempt.outcome.severity == FINE)
        colld_leave(attempt.group);
    return NULL;
}
