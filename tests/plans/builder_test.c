/* The builder: the steps, edges and ordinals that it makes, and the mistakes that it refuses. */
#include "tests/support/rows.h"

#include <stdio.h>

#include "colls/algorithms/catalogue.h"

static const struct team rank_1_of_4 = {.rank = 1, .size = 4, .radix = 2};

static void send_twice(struct builder *b, struct team t) {
    plan_send(b, t.rank - 1, work(0, 2));
    plan_send(b, t.rank + 1, work(1, 2));
}

static void forward(struct builder *b, struct team t) {
    plan_recv(b, t.rank - 1, work(0, 3));
    plan_send(b, t.rank + 1, work(1, 3));
}

static void overwrite_after_reads(struct builder *b, struct team t) {
    plan_recv(b, t.rank - 1, work(1, 1));
    send_twice(b, t);
    plan_recv_reduce(b, t.rank + 1, work(1, 1));
}

static void wrap_round(struct builder *b, struct team t) {
    plan_recv(b, t.rank - 1, work(-1, 2));
    plan_send(b, t.rank + 1, work(4, 1));
    plan_send(b, t.rank + 1, work(1, 2));
}

static void through_scratch(struct builder *b, struct team t) {
    struct run scratch = plan_scratch_like(b, work(3, 2));
    plan_recv(b, t.rank - 1, scratch);
    plan_prepend(b, run_part(scratch, 1, 1), work(0, 1));
}

static void pace(struct builder *b, struct team t) {
    for (int i = 0; i < 3; i++) {
        plan_send(b, t.rank + 1, work(3, 1));
        plan_recv(b, t.rank - 1, work(i, 1));
        plan_end_round(b);
    }
}

static void send_nothing(struct builder *b, struct team t) {
    plan_send(b, t.rank + 1, work(0, 0));
}

static void reduce_from_both_sides(struct builder *b, struct team t) {
    plan_recv_reduce(b, t.rank + 1, plan_all(b));
    plan_recv_reduce(b, t.rank - 1, plan_all(b));
}

/* A step is written as its kind, "<" if it reduces with `to` on the right, "peer.ordinal" if it is
 * a message, and its dependents. */
static const struct plan_row {
    const char *name;
    enum family family;
    algorithm_function *write;
    const char *steps;
} plan_rows[] = {
    {"two reads do not wait for each other", FAMILY_ALLGATHER, send_twice, "send 0.0; send 2.0; "},
    {"a read waits once for the write of many blocks", FAMILY_ALLGATHER, forward,
     "recv 0.0 >1; send 2.0; "},
    {"a write waits for every read since the last", FAMILY_REDUCE_SCATTER, overwrite_after_reads,
     "recv 0.0 >1 >2; send 0.0 >3; send 2.0 >3; recv_reduce 2.0; "},
    {"runs wrap round", FAMILY_ALLGATHER, wrap_round, "recv 0.0 >1; send 2.0; send 2.1; "},
    {"scratch orders steps too", FAMILY_REDUCE_SCATTER, through_scratch, "recv 0.0 >1; reduce<; "},
    {"a round holds back only the next round's sends", FAMILY_ALLGATHER, pace,
     "send 2.0 >2; recv 0.0 >2; send 2.1 >4; recv 0.1 >4; send 2.2; recv 0.2; "},
    {"a step on no blocks is dropped", FAMILY_ALLGATHER, send_nothing, ""},
    {"the lower rank's operand is on the left", FAMILY_REDUCE, reduce_from_both_sides,
     "recv_reduce 2.0 >1; recv_reduce< 0.0; "},
    {"a barrier never reduces", FAMILY_BARRIER, reduce_from_both_sides,
     "recv 2.0 >1; copy >3; recv 0.0 >3; copy; "},
};

static void describe_step(FILE *stream, const struct step *step) {
    static const char *const kinds[] = {"send", "recv", "recv_reduce", "copy", "reduce"};
    fprintf(stream, "%s%s", kinds[step->kind], step_reduces(step) && !step->to_is_left ? "<" : "");
    if (step_has_peer(step))
        fprintf(stream, " %d.%d", step->peer, step->ordinal);
    for (int i = 0; i < step->dependent_count; i++)
        fprintf(stream, " >%d", step->dependents[i]);
    fputs("; ", stream);
}

static void builds(void **state) {
    const struct plan_row *row = *state;
    const char *problem;
    struct plan *plan = plan_build(row->family, row->write, rank_1_of_4, &problem);
    assert_non_null(plan);

    char steps[256] = "";
    FILE *stream = fmemopen(steps, sizeof steps, "w");
    for (int i = 0; i < plan->step_count; i++)
        describe_step(stream, &plan->steps[i]);
    fclose(stream);
    plan_destroy(plan);
    assert_string_equal(steps, row->steps);
}

/* The next mistake comes too late to be the one reported. */
static void send_to_self(struct builder *b, struct team t) {
    plan_send(b, t.rank, work(0, 1));
    plan_send(b, t.size, work(0, 1));
}

static void send_beyond_team(struct builder *b, struct team t) {
    plan_send(b, t.size, work(0, 1));
}

static void send_too_much(struct builder *b, struct team t) {
    plan_send(b, 0, work(0, t.size + 1));
}

static void model_on_too_much(struct builder *b, struct team t) {
    plan_scratch_like(b, work(0, t.size + 1));
}

static void receive_into_outgoing(struct builder *b, struct team t) {
    plan_recv(b, 0, outgoing(t.rank, 1));
}

static void copy_onto_itself(struct builder *b, struct team t) {
    plan_copy(b, work(t.size - 1, 2), work(0, 2));
}

static void copy_to_other_shape(struct builder *b, struct team t) {
    plan_copy(b, outgoing(t.rank + 1, 1), work(t.rank + 1, 1));
}

static void split_late(struct builder *b, struct team t) {
    plan_send(b, 0, plan_all(b));
    plan_split(b, t.size);
}

static void split_finer(struct builder *b, struct team t) {
    plan_split(b, 2 * t.size);
}

static const struct mistake_row {
    const char *name;
    enum family family;
    algorithm_function *write;
    const char *problem;
} mistake_rows[] = {
    {"the first mistake is held", FAMILY_BCAST, send_to_self,
     "a participant exchanges a message with itself"},
    {"a peer beyond the team", FAMILY_BCAST, send_beyond_team,
     "a message names a peer that does not exist"},
    {"a run longer than its space", FAMILY_GATHER, send_too_much,
     "a step names blocks that do not exist"},
    {"scratch like such a run", FAMILY_GATHER, model_on_too_much,
     "scratch is modelled on blocks that do not exist"},
    {"outgoing blocks outside an alltoall", FAMILY_GATHER, receive_into_outgoing,
     "a step names blocks that do not exist"},
    {"a write to outgoing blocks", FAMILY_ALLTOALL, receive_into_outgoing,
     "a step writes an outgoing block"},
    {"runs that overlap round the end", FAMILY_GATHER, copy_onto_itself,
     "the two runs of a step overlap"},
    {"a copy between shapes", FAMILY_ALLTOALL, copy_to_other_shape,
     "the two runs of a step differ in shape"},
    {"a split after the first step", FAMILY_BCAST, split_late,
     "the work area is split after its first use"},
    {"a split of one block per rank", FAMILY_GATHER, split_finer,
     "the work area cannot have that many blocks"},
};

static void refuses(void **state) {
    const struct mistake_row *row = *state;
    const char *problem;
    assert_null(plan_build(row->family, row->write, rank_1_of_4, &problem));
    assert_string_equal(problem, row->problem);
}

static const struct size_row {
    const char *name;
    enum family family;
    const char *algorithm;
    int participants;
    int steps;
} size_rows[] = {
    {"a ring of 65,536", FAMILY_ALLREDUCE, "ring", 65536, 4 * 65535},
    {"a direct alltoall of 65,536", FAMILY_ALLTOALL, "direct", 65536, 2 * 65535 + 1},
    {"a linear barrier of 65,536", FAMILY_BARRIER, "linear", 65536, 3 * 65535},
    {"Rabenseifner on the most ranks", FAMILY_ALLREDUCE, "rabenseifner", 1 << 20, 4 * 20},
};

/* At these sizes, anything quadratic would outlast the test's time limit. */
static void scales(void **state) {
    const struct size_row *row = *state;
    struct team team = {.size = row->participants, .radix = 2};
    struct plan *plan = plan_create(algorithm_find(row->family, row->algorithm), team);
    assert_non_null(plan);
    int steps = plan->step_count;
    plan_destroy(plan);
    assert_int_equal(steps, row->steps);
}

int main(void) {
    return RUN_ROWS(plan_rows, builds) + RUN_ROWS(mistake_rows, refuses) +
           RUN_ROWS(size_rows, scales);
}
