/* A process's request for a report, from its place in its user's queue until the report is read.
 * A user has a few under way at a time, so whatever they ask, they keep only themselves waiting. */
#pragma once

#include "daemon/client.h"

#include <event2/buffer.h>
#include <jansson.h>

struct inquiry {
    uint32_t asker; /* The user, or ADMINISTRATOR. */
    uid_t uid;
    struct attach_inquiry wish;
    uint64_t patience_ns; /* For all its rounds together. */
    json_t *report;
    struct evbuffer *data; /* What follows the report's JSON. */
    struct error failure;  /* Once set, it is the reply. */

    uint64_t client;
    void (*pursue)(struct inquiry *inquiry);
    unsigned holds;
    struct event *writable;
    TAILQ_ENTRY(inquiry) at_desk;
};

/* Takes a request whose kind is one of the reports. Returns false for any other. */
bool inquiry_submit(struct client *client, const struct attach_request *request);

/* Drops the client's inquiry, if it has not started. */
void inquiry_withdraw(const struct client *client);

/* The reply goes out when `pursue` has returned, and each hold has been released. */
void inquiry_hold(struct inquiry *inquiry);
void inquiry_release(struct inquiry *inquiry);

/* After the clients and the canvasses have been cleared. */
void inquiries_clear(void);

/* Users choose names, and JSON takes only UTF-8. */
json_t *json_printable(const char *text);
