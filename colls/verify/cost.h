/* What an algorithm costs, as counted from its plans. */
#pragma once

#include "colls/plan/plan.h"
#include "colls/verify/finding.h"

struct cost {
    int rounds;    /* The longest chain of messages in which each waits for the one before. */
    int messages;  /* The most that one participant sends, or receives. */
    double volume; /* The same for data, in whole work areas of equal blocks. */
};

struct schedule;

/* Returns false with `finding` set. */
bool cost_of_schedule(const struct schedule *schedule, struct cost *cost, struct finding *finding);

/* Likewise. The algorithm must serve the team, whose rank is ignored. */
bool cost_count(int algorithm, struct team team, struct cost *cost, struct finding *finding);
