/* A node's line to the daemon that keeps the faults of some of a job's groups: see control.h. */
#pragma once

#include "colls/select/table.h"
#include "daemon/control.h"

#include <sys/queue.h>

struct job;

struct ledger {
    uint64_t id;
    uint64_t job;
    uint32_t keeper_node; /* Of a shrink's ledger. */
    struct link *keeper;  /* NULL once it is lost, for this reason: */
    struct error why;
    struct table *table; /* The last that the keeper has sent, or NULL. */
    LIST_ENTRY(ledger) in_job;
};

struct ledger *ledger_add(struct job *job, uint64_t id, struct link *keeper);
struct ledger *ledger_find(const struct job *job, uint64_t id);

/* Starts the ledger of a shrink's survivors, at the node of the first. */
void ledger_found(struct job *job, uint64_t id, const uint32_t *ranks, uint32_t count);

/* Whether this node has started the ledger, and still has its line to the keeper. Whoever asks must
 * first have sent it the verdict of the shrink. */
bool ledger_is_live(uint64_t job, uint64_t id);

/* The line may have been only a dial, whose failure the keeper cannot see. So if the two have
 * another link, the keeper is told. */
void ledger_lose_keeper(const struct job *job, struct ledger *ledger);

/* Fills in the notice's job and ledger. `ranks` may be NULL. */
void ledger_tell(const struct ledger *ledger, enum control_kind kind, struct control_notice notice,
                 const uint32_t *ranks, uint32_t count);

void ledgers_clear(struct job *job);
