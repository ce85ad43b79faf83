/* The steps of an exchange as they run, and the work that they do on this node. exchange.c orders
 * them, and carries their messages. */
#pragma once

#include "daemon/lane/binding.h"
#include "daemon/lane/courier.h"

/* The state of one step. */
struct task {
    struct receipt receipt;
    struct part *part;
    int waiting_for; /* Steps. */
    bool listening;  /* It is ready, but for its message. */
    bool has_message;
    struct parcel *parcel;
    STAILQ_ENTRY(task) in_queue;
};
STAILQ_HEAD(tasks, task);

/* One participant's share of the exchange. */
struct part {
    struct exchange *exchange;
    struct cached_plan *cached;
    struct binding binding;
    struct task *tasks;
};

struct exchange {
    struct lane_group *group;
    struct chunk chunk;
    LIST_ENTRY(exchange) in_lane;
    size_t unfinished;
    size_t references; /* The group's, and one for each send that is under way. */
    bool abandoned;
    unsigned ticks;
    struct tasks ready;
    struct tasks errands; /* A rank is working on the first. */
    uint32_t part_count;
    struct part parts[];
};

static inline const struct call *call_of(const struct exchange *exchange) {
    return exchange->chunk.call;
}

static inline int index_of(const struct task *task) {
    return (int)(task - task->part->tasks);
}

static inline const struct step *step_of(const struct task *task) {
    return &task->part->binding.plan->steps[index_of(task)];
}

static inline struct extents *spare(const struct exchange *exchange, size_t index) {
    return &exchange->group->job->lane->spare[index];
}

/* Makes ready the steps that waited only for this one. */
void task_finish(struct task *task);

/* Where the step writes. The list lasts until the next call. */
struct extents *task_target(const struct task *task);

/* The step's other operand: its message, which `holder` is set to, or its `from`. */
struct extents task_source(const struct task *task, struct extent *holder);

/* After task_target: copies or reduces `source` into it, and finishes the step. */
void task_apply(struct task *task, const struct extents *source);

/* For a step that is ready, and has its message if it needs one. */
void task_run_locally(struct task *task);

/* Whether a rank must do its reducing. */
bool task_needs_errand(const struct task *task);
void task_queue_errand(struct task *task);

/* Finishes the step whose errand has come back, if there is one. */
bool exchange_collect_errand(struct exchange *exchange);

/* A rank's own block of a gather or a scatter is part of the result, but no step moves it. */
void part_copy_own_block(struct part *part);
