/* Writes a file whole or not at all. Both return an exit status, having reported any failure. */
#pragma once

#include "tools/colldctl/tune/outcome.h"

/* To find out before the work, not after it. */
int save_check(const char *path);

int save(const char *path, void (*write)(FILE *, const struct outcome *),
         const struct outcome *outcome);
