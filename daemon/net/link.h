/* Links to other daemons, made on first need and shared by all jobs. Two daemons that dial each
 * other at once have two; when one breaks, all go. A daemon also has a link to itself, so that a
 * job on one node takes the same path as any other. */
#pragma once

#include "daemon/base/node.h"
#include "daemon/net/fate.h"
#include "daemon/net/key.h"

#include <event2/event.h>

struct link;

/* None of them is called from inside link_to or link_send. */
struct link_handlers {
    /* The first link to a daemon is up, and each has admitted the other's data connections. */
    void (*met)(const struct card *card);
    /* Returns false if the message makes no sense, which breaks the link. */
    bool (*received)(struct link *link, uint32_t kind, const void *body, size_t bytes);
    /* The link is freed after this. */
    void (*broken)(struct link *link, enum fate fate, const struct error *why);
    /* No link to that daemon is left, or it could not be reached. */
    void (*lost)(uint64_t id, const struct error *why);
};

enum { FIRST_USER_KIND = 16 };

enum { HEARTBEAT_MS = 500 };

/* `own` and `keyring` are borrowed. With no key only the link to itself works. A link breaks within
 * `timeout_ms` of when its peer falls silent. */
void links_start(struct event_base *base, const struct card *own, const struct keyring *keyring,
                 uint32_t timeout_ms, const struct link_handlers *handlers);

/* Sets the port, if it was 0. */
colld_status links_listen(struct endpoint *endpoint, struct error *error);
void links_stop(void);

/* Finds or dials a link. Port 0 means this daemon. NULL sets `error` and errno. */
struct link *link_to(struct endpoint endpoint, struct error *error);

/* Ends in `met` or `lost`, unless the daemons have already met. */
void links_reach(const struct node_info *node);
void links_break(uint64_t id, const char *cause);

/* A message is `body`, then `tail`. It waits for the link to come up. */
void link_send(struct link *link, uint32_t kind, const void *body, size_t bytes, const void *tail,
               size_t tail_bytes);

/* Valid once a message has come over the link. */
const struct node_info *link_peer(const struct link *link);
uint32_t link_peer_lanes(const struct link *link);

void links_visit_peers(void (*visit)(const struct node_info *node, void *context), void *context);
uint64_t links_refusals(void);
