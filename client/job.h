#pragma once

#include "client/state.h"

/* For a job that has been left, once its last request is freed. */
void job_destroy(struct job *job);
