#include "colls/cost/model.h"

enum { CHUNKS_IN_FLIGHT = 8 };

const struct network usual_network = {
    .latency_us = 15,
    .message_us = 5,
    .link_gbit_per_s = 10,
    .reduce_gbyte_per_s = 8,
};

static struct situation situation_of(const struct call_kind *calls, bool flat) {
    return shape_situation(&calls->shape, calls->collective, calls->ordered, flat);
}

size_t alternatives_list(const struct call_kind *calls, bool flat,
                         struct choice alternatives[MAX_ALTERNATIVES]) {
    static const uint8_t radixes[] = {2, 4, 16};
    struct situation situation = situation_of(calls, flat);
    size_t count = 0;
    for (int algorithm = 0; algorithm < algorithm_count(); algorithm++) {
        if (algorithm_family(algorithm) != collectives[calls->collective].family ||
            !algorithm_serves(algorithm, situation))
            continue;
        for (size_t i = 0; i < ARRAY_LEN(radixes) && count < MAX_ALTERNATIVES; i++) {
            alternatives[count++] =
                (struct choice){.algorithm = algorithm, .radix = radixes[i], .flat = flat};
            if (!algorithm_info(algorithm)->radix || radixes[i] >= situation.participants)
                break;
        }
    }
    return count;
}

bool model_profile(const struct call_kind *calls, const struct choice *choice,
                   struct profile *profile) {
    struct team team = {.size = situation_of(calls, choice->flat).participants,
                        .radix = choice->radix};
    return profile_count(choice->algorithm, team, profile);
}

/* As the engine cuts it: each block gives a chunk at least a cache line. */
static uint64_t count_chunks(const struct call_kind *calls, const struct choice *choice,
                             uint64_t bytes) {
    uint64_t blocks = collective_is_per_rank(&collectives[calls->collective])
                          ? calls->shape.participants[GROUPING_RANKS]
                          : 1;
    return MAX(divide_up(bytes, MAX(choice->chunk_bytes, blocks * CACHE_LINE)), 1);
}

/* The first chunk takes the whole path. Each of the others follows at the pace of the busiest node,
 * unless the path is so long that the chunks in flight cannot fill it. */
double model_predict_us(const struct network *network, const struct call_kind *calls,
                        const struct choice *choice, const struct profile *profile,
                        uint64_t bytes) {
    /* Flat, a node's ranks share its link. As one, they pool their blocks only in an alltoall. */
    double sharers = choice->flat ? calls->shape.ranks_per_node : 1;
    bool pools = choice->flat || collectives[calls->collective].family == FAMILY_ALLTOALL;
    double chunks = (double)count_chunks(calls, choice, bytes);
    double area_bytes = (double)bytes / chunks * (pools ? calls->shape.ranks_per_node : 1);

    double wire_us = area_bytes * 8 / (network->link_gbit_per_s * 1e3);
    double core_us = sharers * profile->busiest.messages * network->message_us +
                     profile->reduced * area_bytes / (network->reduce_gbyte_per_s * 1e3);
    double path_us =
        profile->busiest.rounds * network->latency_us + profile->path_volume * wire_us + core_us;
    double busiest_us = profile->busiest.volume * wire_us + core_us;
    return path_us + (chunks - 1) * MAX(busiest_us, path_us / CHUNKS_IN_FLIGHT);
}
