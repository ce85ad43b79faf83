/* What one run of an algorithm asks of the network and the cores, whatever the size. */
#pragma once

#include "colls/verify/cost.h"

/* Amounts of data are in whole work areas. */
struct profile {
    struct cost busiest;
    double reduced;     /* The most that one participant combines. */
    double path_volume; /* On the slowest path, where a participant sends one message at a time. */
};

/* All participants' plans are held at once, and some have a step for each other participant. */
enum { MAX_PROFILED_PARTICIPANTS = 1024 };

/* The algorithm must serve the team. Returns false if the team is too large or memory runs out. */
bool profile_count(int algorithm, struct team team, struct profile *profile);
