/* Takes the prefix from the rank before, and passes it on with its own part added: P-1 rounds. */
#include "colls/algorithms/algorithms.h"

void scan_chain(struct builder *b, struct team t) {
    struct run prefix = plan_all(b);
    bool has_next = t.rank + 1 < t.size;
    if (t.rank == 0) {
        if (has_next)
            plan_send(b, 1, plan_all(b));
        return;
    }
    if (!has_next) {
        plan_recv(b, t.rank - 1, prefix);
        return;
    }

    struct run total = plan_scratch_like(b, prefix);
    plan_copy(b, plan_all(b), total);
    plan_recv(b, t.rank - 1, prefix);
    plan_prepend(b, prefix, total);
    plan_send(b, t.rank + 1, total);
}
