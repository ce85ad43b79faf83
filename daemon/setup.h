/* How this daemon was set up, for colldctl doctor. Any user may see it. */
#pragma once

#include "daemon/settings.h"

#include <jansson.h>

/* Borrows `settings`. Call it before the files that they name are read. */
void setup_record(const struct settings *settings);
json_t *setup_report(void);

/* In seconds since 1970. */
double setup_time(void);
