/* The terminal: the jobs, one of which is selected, and that job's figures below them. */
#pragma once

#include "proto/error.h"

#include <jansson.h>

/* Returns false if the terminal is of no known type. */
bool screen_open(void);
void screen_close(void);

/* Shows the report, and takes keys until `until_ns`. Returns false if the user has quit. With a
 * `trouble`, the report is the last that came, and may be NULL. */
bool screen_show(const json_t *report, const struct error *trouble, uint64_t until_ns);
