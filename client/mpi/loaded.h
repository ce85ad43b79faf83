/* The shared libraries that the program has loaded, also those whose symbols it keeps private. */
#pragma once

#include "client/mpi/base.h"

/* A handle for dlsym on the library that defines `symbol`, which then stays loaded; or NULL. */
void *loaded_find(const char *symbol);

/* Whether the library that holds `code` defines `symbol`. */
bool loaded_defines(const void *code, const char *symbol);

/* It rises whenever a library is loaded. */
unsigned long long loaded_count(void);
