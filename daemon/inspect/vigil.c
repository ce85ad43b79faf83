#include "daemon/inspect/vigil.h"

#include "daemon/inspect/effort.h"
#include "daemon/inspect/rank_state.h"
#include "daemon/inspect/why.h"
#include "daemon/service.h"

enum { TURNS = 32 };
#define TURN_NS ((HEARTBEAT_MS + 100) * NS_PER_MS)

static uint64_t long_wait_ns(void) {
    return service.long_wait_ms * NS_PER_MS;
}

void vigil_note_logged(struct job *job, uint64_t key) {
    job->logged_key = key;
    job->logged_ns = now_ns();
}

/* A line stands for the waits that were half as long by then, and for ranks that join its own. */
static bool was_logged(const struct job *job, const struct observed_call *call, uint64_t key) {
    return job->logged_ns > 0 &&
           (call->age_ns > now_ns() - job->logged_ns + long_wait_ns() / 2 ||
            (key == job->logged_key && !call_is_message((unsigned)call->call)));
}

void vigil_look(struct job *job) {
    if (service.long_wait_ms == 0 || !job->started || effort_delay_ns(job->uid) > 0)
        return;
    struct clock clock = clock_read();
    uint64_t least_ns = long_wait_ns() + job->share->node % TURNS * TURN_NS;
    for (uint32_t local_rank = 0; local_rank < job->share->local_ranks; local_rank++) {
        uint32_t rank = job->residents[local_rank].rank;
        struct observed_call call = rank_sleeps_in(job, local_rank, &clock);
        uint64_t key = wait_key(&call, rank);
        if (call.age_ns > least_ns && !was_logged(job, &call, key)) {
            uint64_t began_ns = effort_begin();
            vigil_note_logged(job, key);
            why_log(job, rank, key);
            effort_end(job->uid, began_ns);
            return;
        }
    }
}

static void find_longest(const struct job *job, void *context) {
    uint64_t *longest_ns = context;
    struct clock clock = clock_read();
    for (uint32_t local_rank = 0; local_rank < job->share->local_ranks; local_rank++)
        *longest_ns = MAX(*longest_ns, rank_sleeps_in(job, local_rank, &clock).age_ns);
}

uint64_t vigil_longest_wait_ns(void) {
    uint64_t longest_ns = 0;
    jobs_visit(find_longest, &longest_ns);
    return longest_ns;
}
