/* Replaces this daemon's table while it runs. A bad table is refused, and the old one stays. */
#pragma once

#include "proto/error.h"

/* `path` NULL means the built-in table. The outcome goes to the log. */
void reload_from_file(const char *path);

/* From a sealed memfd. */
void reload_from_memory(const char *name, int fd, struct error *result);
