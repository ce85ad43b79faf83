/* A block that must go d ranks ahead makes one hop for each digit of d in base k, lowest first.
 * All that make the same hop share a message: ceil(log_k P) rounds (Bruck et al., 1997). */
#include "colls/algorithms/algorithms.h"

/* Between rounds, a rank holds exactly one block for each distance. */

/* The scratch block at which each round's parcels begin. They lie in order of their hops. */
struct inboxes {
    int first[MAX_AXES];
};

/* The distances that make `hop`, in the round of the digit with `weight`, ascend from `hop`. */
static int next_distance(struct team t, int distance, int weight) {
    distance++;
    return distance % weight != 0 ? distance : distance + (t.radix - 1) * weight;
}

/* Where the block for `distance` lies among all that arrived in the round of `weight`. */
static int place_in_inbox(struct team t, int distance, int weight) {
    int period = weight * t.radix;
    int lower_hops = distance % period / weight - 1;
    int in_full_periods = t.size / period * weight * lower_hops;
    int in_last_period = MIN(MAX(t.size % period - weight, 0), weight * lower_hops);
    return in_full_periods + in_last_period + distance / period * weight + distance % weight;
}

/* The block for `distance`, after the rounds whose weights are below `limit`. */
static struct run locate(struct team t, const struct inboxes *inboxes, int distance, int limit) {
    struct run block = outgoing(t.rank + distance, 1);
    for (int round = 0, weight = 1; weight < limit; round++, weight *= t.radix)
        if (distance / weight % t.radix != 0)
            block = (struct run){SPACE_SCRATCH,
                                 inboxes->first[round] + place_in_inbox(t, distance, weight), 1};
    return block;
}

/* Scratch for the blocks that `sender` passes on over `hop`. */
static struct run parcel_for(struct builder *b, struct team t, int sender, int weight, int hop) {
    struct run parcel = plan_scratch_start(b);
    for (int distance = hop; distance < t.size; distance = next_distance(t, distance, weight)) {
        int source = sender - distance % weight;
        parcel.count += plan_scratch_for(b, source, source + distance, 1).count;
    }
    return parcel;
}

static struct run pack(struct builder *b, struct team t, const struct inboxes *inboxes, int weight,
                       int hop) {
    struct run parcel = parcel_for(b, t, t.rank, weight, hop);
    for (int i = 0, distance = hop; i < parcel.count; i++) {
        plan_copy(b, locate(t, inboxes, distance, weight), run_part(parcel, i, 1));
        distance = next_distance(t, distance, weight);
    }
    return parcel;
}

void alltoall_bruck(struct builder *b, struct team t) {
    struct inboxes inboxes = {0};
    for (int round = 0, weight = 1; weight < t.size; round++, weight *= t.radix) {
        for (int hop = weight; hop < MIN(weight * t.radix, t.size); hop += weight)
            plan_send(b, ring_at(t, +hop), pack(b, t, &inboxes, weight, hop));

        inboxes.first[round] = plan_scratch_start(b).first;
        for (int hop = weight; hop < MIN(weight * t.radix, t.size); hop += weight)
            plan_recv(b, ring_at(t, -hop), parcel_for(b, t, ring_at(t, -hop), weight, hop));
    }

    for (int distance = 0; distance < t.size; distance++)
        plan_copy(b, locate(t, &inboxes, distance, t.size), work(t.rank - distance, 1));
}
