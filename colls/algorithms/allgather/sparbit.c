/* Shifts over shrinking distances, so that the most data goes to the nearest rank: ceil(log2 P)
 * rounds. The blocks of a round are not adjacent, and each is sent from and to its final place
 * (Loch and Koslovski, 2021). */
#include "colls/algorithms/algorithms.h"

void allgather_sparbit(struct builder *b, struct team t) {
    int farthest = 1;
    while (2 * farthest < t.size)
        farthest *= 2;

    for (int distance = farthest; distance > 0; distance /= 2) {
        for (int behind = distance; behind < t.size; behind += 2 * distance) {
            plan_send(b, ring_at(t, +distance), work(t.rank + distance - behind, 1));
            plan_recv(b, ring_at(t, -distance), work(t.rank - behind, 1));
        }
    }
}
