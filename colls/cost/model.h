/* Predicts the time that a call spends between nodes. The work inside a node is left out, since no
 * choice of algorithm changes it. */
#pragma once

#include "colls/cost/profile.h"
#include "colls/select/selector.h"

struct network {
    double latency_us; /* From one daemon's send to the next step of another. */
    double message_us; /* Of a daemon's own time, for each message. */
    double link_gbit_per_s;
    double reduce_gbyte_per_s;
};

/* TCP over 10 Gbit/s Ethernet, for which the built-in table is made. */
extern const struct network usual_network;

struct call_kind {
    struct group_shape shape;
    enum collective collective;
    bool ordered;
};

/* Each algorithm that serves the calls, at each useful radix. Chunks are left at 0. */
enum { MAX_ALTERNATIVES = 48 };
size_t alternatives_list(const struct call_kind *calls, bool flat,
                         struct choice alternatives[MAX_ALTERNATIVES]);

/* Returns false as profile_count does. */
bool model_profile(const struct call_kind *calls, const struct choice *choice,
                   struct profile *profile);

double model_predict_us(const struct network *network, const struct call_kind *calls,
                        const struct choice *choice, const struct profile *profile, uint64_t bytes);
