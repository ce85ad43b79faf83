#pragma once

#include "proto/error.h"

/* The calling thread's, which colld_last_error shows. */
struct error *last_error(void);

#define FAIL(status, ...) error_set(last_error(), status, __VA_ARGS__)

/* For the two failures that every function can meet. */
colld_status fail_null(const char *function, const char *argument);
colld_status fail_out_of_memory(void);

colld_status error_out_of_memory(struct error *error);
