/* A daemon's status report: fetching it, and printing its parts for people. */
#pragma once

#include "proto/error.h"

#include <jansson.h>

/* `socket` NULL means this node's daemon. Returns NULL with `error` set. */
json_t *report_fetch(const char *socket, struct error *error);
