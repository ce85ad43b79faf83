/* Serves the metrics over HTTP, from the main loop. */
#pragma once

#include "daemon/base/node.h"
#include "proto/error.h"

colld_status exporter_start(struct endpoint endpoint, struct error *error);
void exporter_stop(void);
