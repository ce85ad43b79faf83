/* Who waits for whom in a job, put together from what its nodes have said. */
#pragma once

#include "daemon/inspect/attendance.h"
#include "daemon/inspect/canvass.h"
#include "daemon/inspect/rank_state.h"

enum { MISSING_RANKS_KEPT = 16 };

/* A shorter wait is the job's ordinary business, and may be over before it can be looked into. */
#define LEAST_WAIT_NS (100 * NS_PER_MS)

/* One call, for which one or more ranks wait. */
struct wait {
    uint64_t key;
    uint32_t waiter; /* The one that has waited longest. */
    uint32_t waiters;
    uint32_t culprit; /* The likeliest of those that are missing, or NO_RANK. */
    uint32_t missing;
    uint32_t missing_ranks[MISSING_RANKS_KEPT];
    bool is_examined; /* Of a collective: there may be too many to ask about them all. */
};

struct picture {
    uint32_t size;
    const struct canvass *canvass; /* Its witnesses are the job's nodes. */
    uint32_t *nodes;               /* By rank. */
    struct rank_state *states;     /* By rank. */
    struct wait *waits;            /* Longest first. */
    uint32_t wait_count;
    struct index waits_by_key;
    struct subject subjects[MAX_SUBJECTS];
    struct wait *subject_waits[MAX_SUBJECTS];
    uint32_t subject_count;
};

/* Returns NULL if memory is short. */
struct picture *picture_create(const struct job *job, const struct canvass *canvass);
void picture_destroy(struct picture *picture);

/* After the round on waits. It draws up the subjects for the round on attendance. */
void picture_take_states(struct picture *picture);
void picture_take_attendance(struct picture *picture);

/* The wait in which a rank is blocked, or NULL. */
const struct wait *picture_wait_of(const struct picture *picture, uint32_t rank);
