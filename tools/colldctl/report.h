/* A daemon's reports: fetching them, and wording the parts that commands share. */
#pragma once

#include "proto/attach.h"
#include "tools/colldctl/json_values.h"

#include <jansson.h>
#include <stdio.h>

/* Makes one request of the daemon at `socket`, or with NULL of this node's, for a reply alone. */
colld_status daemon_call(const char *socket, struct attach_request request, struct error *result);

/* The status. `socket` NULL means this node's daemon. They return NULL with `error` set. */
json_t *report_fetch(const char *socket, struct error *error);

/* The "daemons" that this node's knows of, each with its "response". */
json_t *cluster_fetch(uint32_t timeout_ms, struct error *error);

struct inquiry {
    enum attach_kind kind;
    const char *job; /* Either may be NULL. */
    const char *reason;
    uint32_t timeout_ms; /* For the whole of it, whichever daemons are silent. */
};

/* What follows a report's JSON. The caller frees `bytes`. */
struct report_data {
    uint8_t *bytes;
    size_t size;
};

/* Asks this node's daemon. `data` may be NULL. */
json_t *report_inquire(struct inquiry inquiry, struct report_data *data, struct error *error);

/* The value of --timeout, in milliseconds. */
uint32_t report_parse_timeout(const char *seconds);

/* Why a node in a report has given no answer, as in "n3 does not answer", or else NULL. */
const char *report_silence(const json_t *node);

/* Such as "1.5 KiB". */
struct size_text {
    char text[24];
};
struct size_text report_describe_bytes(double bytes);

/* "sent 1.5 KiB in 3 messages, received ...", of a peer or of the counters. */
struct traffic_text {
    char text[160];
};
struct traffic_text report_describe_traffic(const json_t *object);

/* Prints nothing if no algorithm has run. */
void report_print_algorithms(FILE *stream, const json_t *report);
