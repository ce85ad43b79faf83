/* Writes a file whole or not at all. Both return an exit status, having reported any failure. */
#pragma once

#include <stdio.h>

typedef void save_writer(FILE *stream, const void *context);

/* To find out before the work, not after it. */
int save_check(const char *path);

int save(const char *path, save_writer *write, const void *context);
