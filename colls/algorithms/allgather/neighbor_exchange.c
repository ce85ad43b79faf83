/* Ranks 2q and 2q+1 are mates and make pair q of their blocks. Each rank then swaps pairs with
 * its two neighbours in turn, passing on the one it got last: P/2 rounds (Chen et al., 2005). */
#include "colls/algorithms/algorithms.h"

void allgather_neighbor_exchange(struct builder *b, struct team t) {
    if (t.size == 1)
        return;

    int towards_mate = t.rank % 2 == 0 ? +1 : -1;
    int mate = ring_at(t, towards_mate);
    plan_send(b, mate, work(t.rank, 1));
    plan_recv(b, mate, work(mate, 1));

    int own = t.rank / 2;
    int newest = own;
    for (int round = 1; round < t.size / 2; round++) {
        int side = round % 2 == 0 ? towards_mate : -towards_mate;
        plan_send(b, ring_at(t, side), work(2 * newest, 2));
        newest = own + side * ((round + 1) / 2);
        plan_recv(b, ring_at(t, side), work(2 * newest, 2));
    }
}
