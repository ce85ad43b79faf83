/* The Unix socket at which processes attach. Any user may connect, and is known by its uid. */
#pragma once

#include "proto/error.h"

/* Fails if no socket could have that path. */
colld_status door_check_path(const char *path, struct error *error);

/* Fails if another daemon answers at `path`, or something else is there. */
colld_status door_check(const char *path, struct error *error);

/* The socket appears only once it takes connections. */
colld_status door_open(const char *path, struct error *error);
void door_close(void);
