/* A status with its explanation: who, where, why and what to do next. */
#pragma once

#include "colld_types.h"
#include "proto/base.h"
#include "proto/limits.h"

struct error {
    colld_status status;
    char text[ERROR_TEXT_BYTES];
};

/* Between daemons, the COLLD_ERR_PEER_LOST of a rank that has left or has freed a group. The
 * group's collectives end there, but the other ranks can still send each other messages. */
#define STATUS_DEPARTED ((colld_status)(0x100 | COLLD_ERR_PEER_LOST))

/* Returns `status`. The arguments may include `error->text`, to add to it. */
colld_status error_set(struct error *error, colld_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Makes text from another process safe to print: ends it within `capacity`, and replaces control
 * characters and malformed UTF-8 with '?'. */
void text_make_printable(char *text, size_t capacity);
