#include "daemon/lane/task.h"

void task_finish(struct task *task) {
    struct exchange *exchange = task->part->exchange;
    const struct step *step = step_of(task);
    free(task->parcel);
    task->parcel = NULL;
    exchange->unfinished--;
    for (int i = 0; i < step->dependent_count; i++) {
        struct task *dependent = &task->part->tasks[step->dependents[i]];
        if (--dependent->waiting_for == 0)
            STAILQ_INSERT_TAIL(&exchange->ready, dependent, in_queue);
    }
}

bool task_needs_errand(const struct task *task) {
    return step_reduces(step_of(task)) &&
           call_of(task->part->exchange)->recipe.signature.op == OP_USER;
}

void task_apply(struct task *task, const struct extents *source) {
    struct exchange *exchange = task->part->exchange;
    const struct step *step = step_of(task);
    struct extents *target = spare(exchange, 1);
    if (step_reduces(step)) {
        struct extents *own = spare(exchange, 2);
        binding_read(&task->part->binding, index_of(task), step->to, own);
        extents_reduce(&call_of(exchange)->recipe.reducer, target, step->to_is_left ? own : source,
                       step->to_is_left ? source : own);
    } else {
        extents_copy(target, source);
    }
    task_finish(task);
}

struct extents *task_target(const struct task *task) {
    struct extents *target = spare(task->part->exchange, 1);
    const struct step *step = step_of(task);
    binding_write(&task->part->binding, step->to, target);
    /* No later step reads it, and a bound output needs no conversion. */
    target->streamed = task->part->binding.bound[SIDE_OUT] && step->to.space == SPACE_WORK &&
                       step->dependent_count == 0 && call_of(task->part->exchange)->streams;
    return target;
}

struct extents task_source(const struct task *task, struct extent *holder) {
    if (task->parcel) {
        *holder = (struct extent){task->parcel->data, task->parcel->bytes};
        return extents_of(holder);
    }
    struct extents *source = spare(task->part->exchange, 0);
    binding_read(&task->part->binding, index_of(task), step_of(task)->from, source);
    return *source;
}

/* Errands: a user's operation can run only in a rank, so the operands go to the slot. */

static _Atomic uint64_t *errand_word(const struct exchange *exchange) {
    return &exchange->group->share->board.head->slots[exchange->chunk.slot].errand;
}

static struct extent errand_operand(const struct exchange *exchange, bool right) {
    return (struct extent){chunk_errand(&exchange->chunk, right),
                           exchange->group->share->board.area_bytes};
}

static void begin_errand(struct task *task) {
    struct exchange *exchange = task->part->exchange;
    const struct step *step = step_of(task);
    struct extent holder;
    struct extents source = task_source(task, &holder);
    struct extents *own = spare(exchange, 2);
    binding_read(&task->part->binding, index_of(task), step->to, own);

    struct extent source_area = errand_operand(exchange, step->to_is_left);
    struct extent own_area = errand_operand(exchange, !step->to_is_left);
    struct extents source_copy = extents_of(&source_area);
    struct extents own_copy = extents_of(&own_area);
    extents_copy(&source_copy, &source);
    extents_copy(&own_copy, own);
    *errand_word(exchange) = own->bytes / call_of(exchange)->recipe.reducer.element_bytes;
    venue_ring_member(call_of(exchange)->venue, 0);
}

void task_queue_errand(struct task *task) {
    struct tasks *errands = &task->part->exchange->errands;
    STAILQ_INSERT_TAIL(errands, task, in_queue);
    if (STAILQ_FIRST(errands) == task)
        begin_errand(task);
}

bool exchange_collect_errand(struct exchange *exchange) {
    struct task *task = STAILQ_FIRST(&exchange->errands);
    if (!task || *errand_word(exchange) != 0)
        return false;
    struct extent area = errand_operand(exchange, true);
    struct extents result = extents_of(&area);
    extents_copy(task_target(task), &result);
    STAILQ_REMOVE_HEAD(&exchange->errands, in_queue);
    task_finish(task);
    if (!STAILQ_EMPTY(&exchange->errands))
        begin_errand(STAILQ_FIRST(&exchange->errands));
    return true;
}

void task_run_locally(struct task *task) {
    if (task_needs_errand(task)) {
        task_queue_errand(task);
        return;
    }
    struct extent holder;
    struct extents source = task_source(task, &holder);
    task_target(task);
    task_apply(task, &source);
}

void part_copy_own_block(struct part *part) {
    const struct binding *binding = &part->binding;
    const struct call *call = call_of(part->exchange);
    const struct collective_info *info = call->recipe.info;
    if (!(binding->bound[SIDE_IN] || binding->bound[SIDE_OUT]) ||
        info->sides[SIDE_IN].per_rank == info->sides[SIDE_OUT].per_rank ||
        call->buffers[binding->leader][SIDE_OUT].reach == REACH_NONE ||
        binding->plan->first_writer[binding->participant] < binding->plan->step_count)
        return;
    struct run own = {SPACE_WORK, (int)binding->participant, 1};
    binding_read(binding, 0, own, spare(part->exchange, 0));
    binding_write(binding, own, spare(part->exchange, 1));
    extents_copy(spare(part->exchange, 1), spare(part->exchange, 0));
}
