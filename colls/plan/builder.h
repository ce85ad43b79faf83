/* The language in which algorithms write plans.
 *
 * An algorithm lists one participant's steps as if they ran one after another. The builder keeps
 * only the order that the blocks demand, so nothing waits without a reason. Messages between two
 * participants pair up in the order written. A step on no blocks is dropped. No call fails: the
 * first error is held until the plan is frozen. */
#pragma once

#include "colls/plan/plan.h"

struct builder;
typedef void algorithm_function(struct builder *b, struct team t);

/* The problem that is not a mistake in the algorithm. Compare it by address. */
extern const char plan_out_of_memory[];

/* Runs `write` and freezes what it wrote. Returns NULL with `problem` set. */
struct plan *plan_build(enum family family, algorithm_function *write, struct team team,
                        const char **problem);

/* Runs. In work and outgoing, `first` is taken modulo the number of blocks. */

static inline struct run work(int first, int count) {
    return (struct run){SPACE_WORK, first, count};
}

static inline struct run outgoing(int first, int count) {
    return (struct run){SPACE_OUTGOING, first, count};
}

static inline struct run run_part(struct run run, int offset, int count) {
    return (struct run){run.space, run.first + offset, count};
}

/* The whole work area. It starts as one block, or as one for each participant if the family says
 * so. In the other families plan_split cuts it anew, before the first step, and returns it. */
struct run plan_all(const struct builder *b);
struct run plan_split(struct builder *b, int blocks);

/* New scratch blocks. They follow each other, from the empty run that plan_scratch_start gives. */
struct run plan_scratch_start(const struct builder *b);
struct run plan_scratch_like(struct builder *b, struct run model);

/* In an alltoall, for the blocks that `source` sends to `count` ranks from `first` on, modulo P. */
struct run plan_scratch_for(struct builder *b, int source, int first, int count);

void plan_send(struct builder *b, int peer, struct run from);
void plan_recv(struct builder *b, int peer, struct run to);
void plan_copy(struct builder *b, struct run from, struct run to);

/* Reductions. A barrier has no operation, so there they only make later steps wait. */

/* The left operand is that of the lower rank, this one or `peer`. */
void plan_recv_reduce(struct builder *b, int peer, struct run to);
void plan_recv_append(struct builder *b, int peer, struct run to);    /* to = to op message */
void plan_append(struct builder *b, struct run from, struct run to);  /* to = to op from */
void plan_prepend(struct builder *b, struct run from, struct run to); /* to = from op to */

/* Paces messages that share no blocks: the next round's sends wait for all steps of this one. */
void plan_end_round(struct builder *b);

/* The remainder that is never negative. */
static inline int modulo(int value, int modulus) {
    int remainder = value % modulus;
    return remainder < 0 ? remainder + modulus : remainder;
}
