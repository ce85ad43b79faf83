/* The calls that are timed, on colld or on an MPI library. They exit on an error. */
#pragma once

#include <stddef.h>

/* Opens a window on `memory`, and the first epoch. Returns the rank. */
int library_start(void *memory, size_t bytes);
void library_stop(void);

void library_send(const void *data, size_t bytes, int target);
void library_receive(void *data, size_t bytes, int source);

/* These count in doubles. */
void library_put(const double *data, size_t count, int target, size_t at);
void library_get(double *data, size_t count, int target, size_t at);
void library_add(const double *data, size_t count, int target, size_t at);
void library_fence(void);
