/* Reads a file that a person has typed, on whatever system. */
#pragma once

#include "proto/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The text, for the caller to free, with no byte-order mark and with every line ending as "\n".
 * `path` NULL means stdin. Returns NULL with the cause, but not the path, in `error`. */
char *text_file_read(const char *path, size_t most_mib, struct error *error);
