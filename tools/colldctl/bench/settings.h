/* What the user asked colldctl bench for. */
#pragma once

#include "colld_types.h"
#include "proto/collective.h"

enum memory { MEMORY_MALLOC, MEMORY_SHARED, MEMORIES };
enum mode { MODE_BLOCKING, MODE_NONBLOCKING, MODE_PERSISTENT, MODES };

static const char *const memory_names[MEMORIES] = {"malloc", "shared"};
static const char *const mode_names[MODES] = {"blocking", "nonblocking", "persistent"};

enum { MAX_BENCH_CALLS = 1000000 };

struct settings {
    enum collective collectives[COLLECTIVES];
    size_t collective_count;
    uint64_t min_bytes;
    uint64_t max_bytes;
    uint64_t factor;
    colld_type type;
    colld_op op;
    enum memory memory;
    enum mode mode;
    double seconds; /* For each size, unless `calls` is set. */
    int calls;
    enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } format;
    const char *svg_path;
};
