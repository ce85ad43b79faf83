/* The root daemon's part in a join: it collects the ranks until all are there. */
#pragma once

#include "daemon/control.h"

struct recruit {
    struct link *link;
    uint64_t client;
};

void muster_join(struct link *link, const struct control_join *message);

/* The rank died while it waited. */
void muster_withdraw(struct link *link, const struct control_join *message);

enum { MISSING_RANKS_SHOWN = 8 };

struct muster;

struct muster_state {
    uint64_t waited_ns;
    uint32_t size;
    uint32_t missing;
    uint32_t missing_ranks[MISSING_RANKS_SHOWN];
};

struct muster *muster_find(uint32_t uid, const char *name);
struct muster_state muster_describe(const struct muster *muster);

/* Refuses the ranks that have joined, and destroys it. */
void muster_fail(struct muster *muster, const struct error *why);

/* Every join that this node has a part in, as its root or for a waiting rank. One may come several
 * times. */
typedef void join_visitor(uint32_t uid, const struct attach_join *join, uint64_t since_ns,
                          void *context);
void joins_visit(join_visitor *visit, void *context);

void musters_link_broken(struct link *link, const struct error *why);
void musters_clear(void);
