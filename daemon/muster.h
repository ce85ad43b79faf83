/* The root daemon's part in a join: it collects the ranks until all are there. */
#pragma once

#include "daemon/control.h"

struct recruit {
    struct link *link; /* NULL until the rank has joined. */
    uint64_t client;
};

void muster_join(struct link *link, const struct control_join *message);

/* The rank died while it waited. */
void muster_withdraw(struct link *link, const struct control_join *message);

void musters_link_broken(struct link *link, const struct error *why);
void musters_clear(void);
