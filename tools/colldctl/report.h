/* A daemon's status report: fetching it, reading it, and printing the parts that commands share. */
#pragma once

#include "proto/error.h"

#include <jansson.h>
#include <stdio.h>

/* `socket` NULL means this node's daemon. Returns NULL with `error` set. */
json_t *report_fetch(const char *socket, struct error *error);

/* They give "" and 0 for a field that is missing. */
const char *report_text(const json_t *object, const char *field);
long long report_number(const json_t *object, const char *field);

/* "sent 1.5 KiB in 3 messages, received ...", of a peer or of the counters. */
struct traffic_text {
    char text[160];
};
struct traffic_text report_describe_traffic(const json_t *object);

/* Prints nothing if no algorithm has run. */
void report_print_algorithms(FILE *stream, const json_t *report);
