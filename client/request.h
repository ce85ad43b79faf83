#pragma once

#include "client/state.h"

/* Runs, starts or records one collective call: see colld.h. */
colld_status request_submit(colld_group *handle, struct arguments *arguments,
                            colld_request **request);

/* For the library's own needs. */
colld_status request_allgather(struct group *group, const void *in, void *out, size_t bytes);

/* The blocking form, for a caller that holds the job's lock. */
colld_status request_run(struct group *group, const struct arguments *arguments);

/* Runs, starts or records a send or a receive whose arguments are sound. */
colld_status request_submit_pair_call(colld_group *handle, const struct pair_call *pair,
                                      colld_request **request);
