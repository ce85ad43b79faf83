/* Finds out which launcher started this process, and what it says of the job. */
#pragma once

#include "proto/error.h"

struct launch {
    const char *rank_variable;
    const char *size_variable;
    char job[2 * JOB_NAME_BYTES]; /* Room for a name that is too long, so that it is refused. */
    char root_host[256];          /* Empty if this host's daemon will do. */
};

colld_status launcher_identify(struct launch *launch, struct error *error);

/* An environment variable, or NULL if it is unset or empty. */
const char *launcher_variable(const char *name);
