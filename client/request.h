#pragma once

#include "client/state.h"

/* Runs, starts or records one collective call: see colld.h. */
colld_status request_submit(colld_group *handle, const struct arguments *arguments,
                            colld_request **request);
