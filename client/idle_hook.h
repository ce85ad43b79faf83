/* When a blocked caller runs the hook of colld_set_idle_hook. */
#pragma once

#include "client/state.h"

/* One wait's timing of the hook. All zeros at first. */
struct hook_timer {
    uint64_t due_ns; /* 0 while the wait is moving: then it is not held up by the other library. */
    uint64_t latest_ns; /* What moves may be another thread's calls, so there is a limit. */
    uint64_t gap_ns;
};

/* Runs it if it is due, letting go of the job's lock meanwhile. Returns when it is next due. */
uint64_t idle_hook_run(struct job *job, struct hook_timer *timer);
