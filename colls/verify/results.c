/* Runs all plans on symbols, and compares what they leave with the table in plan.h. */
#include "colls/plan/array.h"
#include "colls/verify/checks.h"
#include "colls/verify/expression.h"

struct machine {
    const struct schedule *schedule;
    const struct plan_set *set;
    bool ordered;
    bool in_place;
    struct finding *finding;

    struct expressions *expressions;
    value *storage;
    value **slots;    /* By rank. */
    value **operands; /* By event: what its step read from its `from` run. */
};

/* The ranks whose inputs make up a block of the result. None: it is not part of the result. */
struct sources {
    int first;
    int count;
};

static value input_in(const struct plan_set *set, int rank, int block) {
    switch (set->family) {
    case FAMILY_BCAST:
    case FAMILY_SCATTER:
        return rank == set->root ? input_of(rank) : UNWRITTEN;
    case FAMILY_GATHER:
    case FAMILY_ALLGATHER:
        return block == rank ? input_of(rank) : UNWRITTEN;
    case FAMILY_ALLTOALL:
        return UNWRITTEN;
    default:
        return input_of(rank);
    }
}

static struct sources sources_of(const struct plan_set *set, int rank, int block) {
    switch (set->family) {
    case FAMILY_BCAST:
        return (struct sources){set->root, 1};
    case FAMILY_SCATTER:
        return (struct sources){set->root, block == rank};
    case FAMILY_GATHER:
        return (struct sources){block, rank == set->root};
    case FAMILY_REDUCE:
        return (struct sources){0, rank == set->root ? set->size : 0};
    case FAMILY_REDUCE_SCATTER:
        return (struct sources){0, block == rank ? set->size : 0};
    case FAMILY_ALLREDUCE:
        return (struct sources){0, set->size};
    case FAMILY_SCAN:
        return (struct sources){0, rank};
    default:
        return (struct sources){block, 1};
    }
}

/* Whether the work area may be a buffer that the caller expects to be left alone. */
static bool only_gives(const struct plan_set *set, int rank) {
    if (set->family == FAMILY_SCAN)
        return rank == 0;
    return rank == set->root && (set->family == FAMILY_BCAST || set->family == FAMILY_SCATTER);
}

static bool machine_allocate(struct machine *m) {
    const struct schedule *schedule = m->schedule;
    size_t values = 0;
    size_t combinations = 0;
    for (int rank = 0; rank < m->set->size; rank++)
        values += plan_slot_count(m->set->plans[rank]);
    for (int id = 0; id < schedule->event_count; id++) {
        const struct step *step = schedule->events[id].step;
        values += step->from.count;
        combinations += step_reduces(step) ? step->to.count : 0;
    }
    m->expressions = expressions_create(m->set->size, combinations);
    m->storage = array_create(values, sizeof(value));
    m->slots = array_create(m->set->size, sizeof(value *));
    m->operands = array_create(schedule->event_count, sizeof(value *));
    return m->expressions && m->storage && m->slots && m->operands;
}

static void load_inputs(const struct machine *m, const struct plan *plan) {
    value *slots = m->slots[plan->rank];
    struct run all_outgoing = outgoing(0, plan->work_blocks);
    for (int block = 0; block < plan->work_blocks; block++) {
        slots[block] = m->in_place ? input_in(m->set, plan->rank, block) : UNWRITTEN;
        slots[plan_run_slot(plan, all_outgoing, block)] = input_of(plan->rank);
    }
}

static void machine_load(struct machine *m) {
    value *next = m->storage;
    for (int rank = 0; rank < m->set->size; rank++) {
        m->slots[rank] = next;
        next += plan_slot_count(m->set->plans[rank]);
        load_inputs(m, m->set->plans[rank]);
    }
    for (int id = 0; id < m->schedule->event_count; id++) {
        m->operands[id] = next;
        next += m->schedule->events[id].step->from.count;
    }
}

/* What a slot holds for a step, or with `step` == step_count, in the end. */
static value peek(const struct machine *m, const struct plan *plan, int step, int slot) {
    if (!m->in_place && slot < plan->work_blocks && plan_reads_input(plan, step, slot))
        return input_in(m->set, plan->rank, slot);
    return m->slots[plan->rank][slot];
}

static bool read_slot(const struct machine *m, const struct event *event, int slot, value *result) {
    *result = peek(m, event->plan, event->index, slot);
    return *result != UNWRITTEN ||
           finding_set(m->finding, VERDICT_UNWRITTEN,
                       "rank %d, step %d: reads a block that nothing has written",
                       event->plan->rank, event->index);
}

static bool write_slot(const struct machine *m, const struct event *event, int slot,
                       value incoming) {
    int rank = event->plan->rank;
    if (slot < event->plan->work_blocks && only_gives(m->set, rank))
        return finding_set(m->finding, VERDICT_INPUT_OVERWRITTEN,
                           "rank %d, step %d: writes over an input that must stay as it is", rank,
                           event->index);

    if (step_reduces(event->step)) {
        value held;
        if (!read_slot(m, event, slot, &held))
            return false;
        incoming = event->step->to_is_left ? expressions_combine(m->expressions, held, incoming)
                                           : expressions_combine(m->expressions, incoming, held);
    }
    m->slots[rank][slot] = incoming;
    return true;
}

static bool run_event(const struct machine *m, int id) {
    const struct event *event = &m->schedule->events[id];
    const struct step *step = event->step;
    for (int i = 0; i < step->from.count; i++)
        if (!read_slot(m, event, plan_run_slot(event->plan, step->from, i), &m->operands[id][i]))
            return false;

    const value *incoming = m->operands[step_has_from(step) ? id : event->partner];
    for (int i = 0; i < step->to.count; i++)
        if (!write_slot(m, event, plan_run_slot(event->plan, step->to, i), incoming[i]))
            return false;
    return true;
}

static value result_in(const struct machine *m, int rank, int block) {
    const struct plan *plan = m->set->plans[rank];
    return peek(m, plan, plan->step_count, block);
}

static bool check_block(const struct machine *m, int rank, int block) {
    struct sources sources = sources_of(m->set, rank, block);
    value result = result_in(m, rank, block);
    bool must_match = m->set->family == FAMILY_ALLREDUCE && rank > 0;
    if (sources.count == 0 || (must_match && result == result_in(m, 0, block)))
        return true;

    enum verdict verdict = expressions_judge(m->expressions, result, sources.first, sources.count);
    if (verdict == VERDICT_WRONG_RESULT)
        return finding_set(m->finding, verdict,
                           "rank %d, block %d: is not the input of ranks %d to %d, once each", rank,
                           block, sources.first, sources.first + sources.count - 1);
    if (verdict == VERDICT_OUT_OF_ORDER && m->ordered)
        return finding_set(m->finding, verdict, "rank %d, block %d: operands are out of rank order",
                           rank, block);
    if (must_match && !expressions_equal(m->expressions, result, result_in(m, 0, block)))
        return finding_set(m->finding, VERDICT_RANKS_DIFFER,
                           "rank %d, block %d: is another expression than on rank 0", rank, block);
    return true;
}

static bool machine_run(struct machine *m) {
    machine_load(m);
    for (int position = 0; position < m->schedule->event_count; position++)
        if (!run_event(m, m->schedule->order[position]))
            return false;

    for (int rank = 0; rank < m->set->size; rank++)
        for (int block = 0; block < m->set->plans[rank]->work_blocks; block++)
            if (!check_block(m, rank, block))
                return false;
    return true;
}

bool check_results(const struct schedule *schedule, bool ordered, bool in_place,
                   struct finding *finding) {
    struct machine m = {
        .schedule = schedule,
        .set = schedule->set,
        .ordered = ordered,
        .in_place = in_place,
        .finding = finding,
    };
    bool ok = machine_allocate(&m) ? machine_run(&m) : finding_out_of_memory(finding);
    expressions_destroy(m.expressions);
    free(m.storage);
    free(m.slots);
    free(m.operands);
    return ok;
}
