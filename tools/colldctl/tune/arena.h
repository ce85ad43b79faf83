/* The ranks of a job, timing collectives together through the public API. Every rank makes the same
 * calls here and gets the same answers, times included, so all take the same decisions. A call that
 * fails ends the process with its message. */
#pragma once

#include "colls/select/selector.h"

struct arena;

/* Joins the job that the environment names. */
struct arena *arena_create(uint64_t max_bytes);
void arena_destroy(struct arena *arena);

bool arena_is_leader(const struct arena *arena);
const struct group_shape *arena_shape(const struct arena *arena);

/* Seconds since the start, as of the last measurement. */
double arena_clock(const struct arena *arena);

bool arena_all_agree(struct arena *arena, bool agrees);

/* Gives every rank the leader's table: the one at `path`, or with NULL, the one its daemon uses. */
struct table *arena_share_table(struct arena *arena, const char *path);

/* One kind of call. */
struct workload {
    enum collective collective;
    uint64_t bytes;
};

/* The nearest size, not above `bytes` if possible, that whole elements can make. */
struct workload arena_workload(const struct arena *arena, enum collective collective,
                               uint64_t bytes);

enum { MAX_TIMED_CALLS = 9 };

/* Microseconds for the slowest rank, as the median of `calls` calls that each follow a barrier. */
double arena_time(struct arena *arena, struct workload workload, const struct choice *choice,
                  int calls);

/* Each choice that has been timed holds a job in the daemons, until this. */
void arena_forget_choices(struct arena *arena);
