/* Anonymous files, which carry all memory that processes share. Failures leave errno set. */
#pragma once

#include "proto/base.h"

/* A sparse file of zeros whose size nobody can change, so that no mapping of it can fault. */
int memfd_make(const char *name, uint64_t bytes);

/* A file that holds a copy of `data`. */
int memfd_from_bytes(const char *name, const void *data, size_t bytes);

/* From now on only the mappings that already exist can write to it. */
bool memfd_make_read_only(int fd);

/* A forked child does not inherit the mapping. Returns NULL on failure. */
void *memfd_map(int fd, uint64_t offset, size_t bytes, bool writable);

/* For a descriptor that could not be set up. Returns -1. */
int close_keeping_errno(int fd);
