/* The verifier can fail: damaged plans and flawed algorithms earn each of its verdicts. */
#include "tests/support/rows.h"

#include "colls/algorithms/catalogue.h"
#include "colls/verify/verify.h"

static struct step *first_step(struct plan *plan, enum step_kind kind) {
    struct step *step = plan->steps;
    while (step->kind != kind)
        step++;
    return step;
}

static void send_to_self(struct plan *plan) {
    first_step(plan, STEP_SEND)->peer = plan->rank;
}

static void miscount_prerequisites(struct plan *plan) {
    plan->steps[plan->step_count - 1].prerequisites--;
}

static void drop_last_edge(struct plan *plan, struct step *step) {
    plan->steps[step->dependents[--step->dependent_count]].prerequisites--;
}

static void read_without_waiting(struct plan *plan) {
    drop_last_edge(plan, first_step(plan, STEP_RECV));
}

static void write_without_waiting(struct plan *plan) {
    drop_last_edge(plan, first_step(plan, STEP_SEND));
}

static void misnumber_send(struct plan *plan) {
    first_step(plan, STEP_SEND)->ordinal += 100;
}

static void repeat_ordinal(struct plan *plan) {
    first_step(plan, STEP_SEND)->ordinal++;
}

static void shorten_send(struct plan *plan) {
    first_step(plan, STEP_SEND)->from.count--;
}

static void skip_reduction(struct plan *plan) {
    first_step(plan, STEP_RECV_REDUCE)->kind = STEP_RECV;
}

static void swap_operands(struct plan *plan) {
    first_step(plan, STEP_RECV_REDUCE)->to_is_left ^= true;
}

static void misplace_first_writer(struct plan *plan) {
    plan->first_writer[0] = -1;
}

static void never_send(struct builder *b, struct team t) {
    if (t.rank != t.root)
        plan_recv(b, t.root, plan_all(b));
}

static void split_by_rank(struct builder *b, struct team t) {
    plan_split(b, 1 + t.rank);
}

static void receive_into_wrong_block(struct builder *b, struct team t) {
    plan_send(b, t.rank ^ 1, work(t.rank, 1));
    plan_recv(b, t.rank ^ 1, work(t.rank + 2, 1));
}

static void receive_before_sending(struct builder *b, struct team t) {
    plan_recv(b, t.rank ^ 1, work(t.rank ^ 1, 1));
    plan_end_round(b);
    plan_send(b, t.rank ^ 1, work(t.rank, 1));
}

static void rely_on_buffering(struct builder *b, struct team t) {
    plan_send(b, t.rank ^ 1, plan_all(b));
    plan_recv(b, t.rank ^ 1, plan_all(b));
}

static void send_unreceived_block(struct builder *b, struct team t) {
    plan_send(b, t.rank ^ 1, work(t.rank ^ 2, 1));
    plan_recv(b, t.rank ^ 1, work(t.rank ^ 3, 1));
}

static void write_listed(struct builder *b, struct team t, enum family family, const char *name) {
    algorithm_info(algorithm_find(family, name))->write(b, t);
}

static void echo_to_root(struct builder *b, struct team t) {
    write_listed(b, t, FAMILY_BCAST, "linear");
    if (t.rank == 1)
        plan_send(b, t.root, plan_all(b));
    if (t.rank == t.root)
        plan_recv(b, 1, plan_all(b));
}

static void do_nothing(struct builder *b, struct team t) {
    (void)b;
    (void)t;
}

static void swap_and_reduce(struct builder *b, int peer) {
    plan_send(b, peer, plan_all(b));
    plan_recv_reduce(b, peer, plan_all(b));
}

/* Four operands on four ranks, but not the right four. */
static void meet_one_peer_twice(struct builder *b, struct team t) {
    swap_and_reduce(b, t.rank ^ 1);
    swap_and_reduce(b, t.rank ^ 1);
}

/* Every rank keeps rank order, but puts the brackets round its own input. */
static void reduce_outwards(struct builder *b, struct team t) {
    for (int i = 1; i < t.size; i++)
        plan_send(b, (t.rank + i) % t.size, plan_all(b));
    for (int peer = t.rank - 1; peer >= 0; peer--)
        plan_recv_reduce(b, peer, plan_all(b));
    for (int peer = t.rank + 1; peer < t.size; peer++)
        plan_recv_reduce(b, peer, plan_all(b));
}

static void report_without_release(struct builder *b, struct team t) {
    write_listed(b, t, FAMILY_REDUCE, "linear");
}

/* A row has either a flawed algorithm, or a listed one whose plan for rank 1 it damages. */
static const struct row {
    const char *name;
    enum verdict verdict;
    enum family family;
    algorithm_function *flawed;
    const char *listed;
    void (*damage)(struct plan *);
    unsigned needs;
} rows[] = {
    {"an intact plan is proven", VERDICT_PROVEN, FAMILY_ALLREDUCE, .listed = "rabenseifner"},
    {"a send to oneself is malformed", VERDICT_MALFORMED, FAMILY_ALLREDUCE,
     .listed = "rabenseifner", .damage = send_to_self},
    {"a miscounted prerequisite is malformed", VERDICT_MALFORMED, FAMILY_ALLREDUCE,
     .listed = "rabenseifner", .damage = miscount_prerequisites},
    {"what the builder refuses is malformed", VERDICT_MALFORMED, FAMILY_GATHER,
     .flawed = split_by_rank},
    {"a read that does not wait races", VERDICT_RACE, FAMILY_ALLGATHER, .listed = "ring",
     .damage = read_without_waiting},
    {"a write that does not wait races", VERDICT_RACE, FAMILY_ALLREDUCE,
     .listed = "recursive_doubling", .damage = write_without_waiting},
    {"a gather tree handles foreign blocks", VERDICT_FOREIGN_BLOCK, FAMILY_GATHER,
     .listed = "binomial"},
    {"so does Bruck's alltoall", VERDICT_FOREIGN_BLOCK, FAMILY_ALLTOALL, .listed = "bruck"},
    {"a send that nobody takes is unmatched", VERDICT_UNMATCHED, FAMILY_ALLGATHER, .listed = "ring",
     .damage = misnumber_send},
    {"a second send to one receive is unmatched", VERDICT_UNMATCHED, FAMILY_BARRIER,
     .listed = "double_ring", .damage = repeat_ordinal},
    {"a receive that nobody feeds is unmatched", VERDICT_UNMATCHED, FAMILY_BCAST,
     .flawed = never_send},
    {"a short message differs in shape", VERDICT_SHAPES_DIFFER, FAMILY_ALLREDUCE,
     .listed = "rabenseifner", .damage = shorten_send},
    {"so does a message of another block", VERDICT_SHAPES_DIFFER, FAMILY_ALLGATHER,
     .flawed = receive_into_wrong_block},
    {"so do unequal splits", VERDICT_SHAPES_DIFFER, FAMILY_BCAST, .flawed = split_by_rank},
    {"ranks that all receive first deadlock", VERDICT_DEADLOCK, FAMILY_ALLGATHER,
     .flawed = receive_before_sending},
    {"sends that need a buffer deadlock", VERDICT_DEADLOCK, FAMILY_ALLREDUCE,
     .flawed = rely_on_buffering},
    {"a block that never came is unwritten", VERDICT_UNWRITTEN, FAMILY_ALLGATHER,
     .flawed = send_unreceived_block},
    {"out of place, so is the work area", VERDICT_UNWRITTEN, FAMILY_ALLREDUCE,
     .listed = "rabenseifner", .damage = misplace_first_writer},
    {"a broadcast must not write at its root", VERDICT_INPUT_OVERWRITTEN, FAMILY_BCAST,
     .flawed = echo_to_root},
    {"a missing block is a wrong result", VERDICT_WRONG_RESULT, FAMILY_ALLTOALL,
     .flawed = do_nothing},
    {"a missing prefix is a wrong result", VERDICT_WRONG_RESULT, FAMILY_SCAN, .flawed = do_nothing},
    {"a missing operand is a wrong result", VERDICT_WRONG_RESULT, FAMILY_ALLREDUCE,
     .listed = "rabenseifner", .damage = skip_reduction},
    {"a repeated operand is a wrong result", VERDICT_WRONG_RESULT, FAMILY_ALLREDUCE,
     .flawed = meet_one_peer_twice},
    {"swapped operands are out of order", VERDICT_OUT_OF_ORDER, FAMILY_ALLREDUCE,
     .listed = "rabenseifner", .damage = swap_operands},
    {"a ring is out of order", VERDICT_OUT_OF_ORDER, FAMILY_ALLREDUCE, .listed = "ring"},
    {"operands swapped on one rank differ even if they commute", VERDICT_RANKS_DIFFER,
     FAMILY_ALLREDUCE, .listed = "recursive_doubling", .damage = swap_operands,
     .needs = NEEDS_COMMUTATIVE},
    {"other brackets differ", VERDICT_RANKS_DIFFER, FAMILY_ALLREDUCE, .flawed = reduce_outwards},
    {"a barrier without a release is left early", VERDICT_LEAVES_EARLY, FAMILY_BARRIER,
     .flawed = report_without_release},
};

static void earns_verdict(void **state) {
    const struct row *row = *state;
    algorithm_function *write =
        row->flawed ? row->flawed : algorithm_info(algorithm_find(row->family, row->listed))->write;
    struct team team = {.size = 4, .radix = 2};
    struct finding finding;
    struct plan_set *set = plan_set_create(row->family, write, team, &finding);
    if (set && row->damage)
        row->damage(set->plans[1]);
    if (set)
        verify_plans(set, row->needs, &finding);
    plan_set_destroy(set);
    assert_string_equal(verdict_name(finding.verdict), verdict_name(row->verdict));
}

int main(void) {
    return RUN_ROWS(rows, earns_verdict);
}
