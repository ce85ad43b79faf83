/* Carries the derivatives of messages. Sending never waits, since the ranks may have completed
 * their messages in different orders. A receiver takes whatever its peer sends next, and puts aside
 * what it does not want yet. So it waits for ever only if the peer has nothing on the way, which
 * two counts can show. */
#pragma once

#include "client/adjoint/session.h"

/* Gives the session its mail and its watcher, unless it has them. */
colld_status mail_open(colld_ad *ad);

/* Waits for what is being sent. NULL is accepted. */
void mail_destroy(struct mail *mail);

/* Counts a recorded message to `peer`, and returns the number that its envelope will show. */
uint64_t mail_number_message(struct mail *mail, int peer);

/* Room for the next derivative, which mail_send then sends. NULL is COLLD_ERR_RESOURCE. */
void *mail_begin(colld_ad *ad, size_t bytes);

/* The tag tells apart a pair's derivatives in one direction. Only its low bits travel. */
colld_status mail_send(colld_ad *ad, int peer, uint64_t tag);

struct wanted {
    int peer;
    uint64_t tag;
    void *derivative;
    size_t count;
    colld_type type;
    bool adds; /* To what `derivative` holds. */
};

colld_status mail_receive(colld_ad *ad, const struct wanted *wanted);

/* Any thread may ask. */
uint64_t mail_sent(const struct mail *mail, int peer);
uint64_t mail_received(const struct mail *mail, int peer);
