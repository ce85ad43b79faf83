#include "daemon/ledger.h"

#include "daemon/base/alloc.h"
#include "daemon/job.h"

struct ledger *ledger_add(struct job *job, uint64_t id, struct link *keeper) {
    struct ledger *ledger = must_allocate(1, sizeof *ledger);
    ledger->id = id;
    ledger->job = job->id;
    ledger->keeper = keeper;
    LIST_INSERT_HEAD(&job->ledgers, ledger, in_job);
    return ledger;
}

struct ledger *ledger_find(const struct job *job, uint64_t id) {
    struct ledger *ledger = LIST_FIRST(&job->ledgers);
    while (ledger && ledger->id != id)
        ledger = LIST_NEXT(ledger, in_job);
    return ledger;
}

void ledger_tell(const struct ledger *ledger, enum control_kind kind, struct control_notice notice,
                 const uint32_t *ranks, uint32_t count) {
    notice.job = ledger->job;
    notice.ledger = ledger->id;
    if (ledger->keeper)
        link_send(ledger->keeper, kind, &notice, sizeof notice, ranks, count * sizeof *ranks);
}

void ledger_found(struct job *job, uint64_t id, const uint32_t *ranks, uint32_t count) {
    struct ledger *ledger = ledger_add(job, id, NULL);
    ledger->keeper_node = job->seats[ranks[0]].node;
    ledger->keeper = job_link_to(job, ledger->keeper_node, &ledger->why);
    ledger_tell(ledger, CONTROL_FOUND, (struct control_notice){0}, ranks, count);

    /* Those that have died since they voted. */
    for (uint32_t i = 0; i < count; i++) {
        if (job->seats[ranks[i]].node != job->share->node || job_client(job, ranks[i]))
            continue;
        struct control_notice notice = {.rank = ranks[i]};
        job_describe_departure(job, ranks[i], DEPARTURE_DIED, &notice.why);
        ledger_tell(ledger, CONTROL_RANK_GONE, notice, NULL, 0);
    }
}

bool ledger_is_live(uint64_t job_id, uint64_t id) {
    const struct job *job = job_find(job_id);
    const struct ledger *ledger = job ? ledger_find(job, id) : NULL;
    return ledger && ledger->keeper;
}

void ledger_lose_keeper(const struct job *job, struct ledger *ledger) {
    struct error ignored;
    ledger->keeper = NULL;
    if (ledger->id != job->id)
        control_notify(job_link_to(job, ledger->keeper_node, &ignored), CONTROL_MISSED,
                       &(struct control_notice){.job = job->id, .ledger = ledger->id});
}

void ledgers_clear(struct job *job) {
    for (struct ledger *ledger = LIST_FIRST(&job->ledgers), *next; ledger; ledger = next) {
        next = LIST_NEXT(ledger, in_job);
        table_destroy(ledger->table);
        free(ledger);
    }
}
