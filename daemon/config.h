/* The configuration file. */
#pragma once

#include "daemon/settings.h"

/* Fills in, from `settings->config_file`, whatever has not been given yet. It logs every mistake in
 * the file, and returns false if there was one. Call it once. */
bool config_read(struct settings *settings);
