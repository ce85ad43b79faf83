/* Swaps group totals with rank r XOR 1, 2, 4, ...; only those of lower groups enter the prefix:
 * ceil(log2 P) rounds. */
#include "colls/algorithms/algorithms.h"

/* Receives the total of the group `distance` below into the prefix, and returns where it lies. */
static struct run extend_prefix(struct builder *b, struct team t, int distance) {
    struct run prefix = plan_all(b);
    bool is_first = t.rank % distance == 0;
    struct run lower = is_first ? prefix : plan_scratch_like(b, prefix);
    plan_recv(b, t.rank - distance, lower);
    if (!is_first)
        plan_prepend(b, lower, prefix);
    return lower;
}

void scan_recursive_doubling(struct builder *b, struct team t) {
    struct run prefix = plan_all(b);
    struct run total = plan_all(b);
    if (t.size > 2) { /* Otherwise the input is the only total that is ever sent. */
        total = plan_scratch_like(b, prefix);
        plan_copy(b, plan_all(b), total);
    }

    for (int distance = 1; distance < t.size; distance *= 2) {
        int peer = t.rank ^ distance;
        bool is_last = 2 * distance >= t.size; /* Then nobody needs a new total. */
        if (peer >= t.size)
            continue;
        if (peer > t.rank || !is_last)
            plan_send(b, peer, total);

        if (peer < t.rank) {
            struct run lower = extend_prefix(b, t, distance);
            if (!is_last)
                plan_prepend(b, lower, total);
        } else if (!is_last) {
            plan_recv_reduce(b, peer, total);
        }
    }
}
