#include "tools/colldctl/top/sample.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/excerpts.h"
#include "tools/colldctl/json_values.h"

#include <stdlib.h>

enum { LATE_RANKS_LISTED = 8 };

struct rank {
    const struct excerpt *head;
    const json_t *node;
    size_t times_last;
    double lateness_ns;
};

struct call {
    const struct journal_record *record;
    struct rank *rank;
    uint64_t took_ns;
};

struct sample {
    struct call *calls;
    size_t call_count;
    struct rank *ranks;
    size_t rank_count;
    double total_ns;
    size_t contests; /* Operations in which one rank was seen to come last. */
};

static void collect(const struct rank_excerpt *excerpt, void *context) {
    struct sample *sample = context;
    struct rank *rank = &sample->ranks[sample->rank_count++];
    *rank = (struct rank){.head = excerpt->head, .node = excerpt->node};
    for (uint64_t i = 0; i < excerpt->head->records; i++) {
        const struct journal_record *record = &excerpt->records[i];
        if (record->ended < record->began || record->flags & RECORD_FAILED)
            continue;
        sample->calls[sample->call_count++] =
            (struct call){record, rank, record->ended - record->began};
        sample->total_ns += (double)(record->ended - record->began);
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Latency */

static uint64_t kind_of(const struct call *call) {
    return (uint64_t)call->record->call << 16 |
           (record_algorithm(call->record) ? call->record->algorithm : 0);
}

static int by_kind_then_time(const void *left, const void *right) {
    const struct call *a = left;
    const struct call *b = right;
    return kind_of(a) != kind_of(b) ? COMPARE(kind_of(a), kind_of(b))
                                    : COMPARE(a->took_ns, b->took_ns);
}

static double percentile_us(const struct call *sorted, size_t count, size_t percent) {
    return (double)sorted[divide_up(count * percent, 100) - 1].took_ns / NS_PER_US;
}

static json_t *describe_kind(const struct sample *sample, const struct call *calls, size_t count) {
    double bytes = 0;
    double took_ns = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += (double)calls[i].record->bytes;
        took_ns += (double)calls[i].took_ns;
    }
    return json_pack("{ss ss* sI sf sf sf sf sf sf}", "call", call_name(calls->record->call),
                     "algorithm", record_algorithm(calls->record), "samples", (json_int_t)count,
                     "share_of_time", took_ns / MAX(sample->total_ns, 1.0), "mean_bytes",
                     bytes / (double)count, "p50_us", percentile_us(calls, count, 50), "p90_us",
                     percentile_us(calls, count, 90), "p99_us", percentile_us(calls, count, 99),
                     "max_us", percentile_us(calls, count, 100));
}

static json_t *describe_kinds(const struct sample *sample) {
    json_t *kinds = json_array();
    struct call *calls = sample->calls;
    qsort(calls, sample->call_count, sizeof *calls, by_kind_then_time);
    for (size_t first = 0, end = 0; first < sample->call_count; first = end) {
        while (end < sample->call_count && kind_of(&calls[end]) == kind_of(&calls[first]))
            end++;
        json_t *kind = describe_kind(sample, calls + first, end - first);
        size_t place = 0;
        while (real_field(json_array_get(kinds, place), "share_of_time") >
               real_field(kind, "share_of_time"))
            place++;
        json_array_insert_new(kinds, place, kind);
    }
    return kinds;
}

/* Lateness */

static bool makes_all_wait(const struct journal_record *record) {
    if (record->call >= COLLECTIVES)
        return record->call == CALL_FENCE && record->bytes > 0; /* Not its wait for data. */
    const struct collective_info *info = &collectives[record->call];
    return !collective_has_root(info) && info->family != FAMILY_SCAN;
}

/* Calls that are no contest come first. */
static int by_operation(const void *left, const void *right) {
    const struct journal_record *a = ((const struct call *)left)->record;
    const struct journal_record *b = ((const struct call *)right)->record;
    if (makes_all_wait(a) != makes_all_wait(b))
        return makes_all_wait(a) - makes_all_wait(b);
    if (a->group != b->group)
        return COMPARE(a->group, b->group);
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->call, b->call);
}

static const struct call *end_of_operation(const struct call *first, const struct call *end) {
    const struct call *call = first;
    while (call < end && by_operation(call, first) == 0)
        call++;
    return call;
}

/* Each node knows which of its ranks came last. All end together, so of those the very last is the
 * one whose call was shortest, which takes no common clock to see. */
static void judge(struct sample *sample, const struct call *call, const struct call *end) {
    const struct call *last = NULL;
    uint64_t longest_ns = 0;
    for (; call < end; call++) {
        longest_ns = MAX(longest_ns, call->took_ns);
        if (call->record->flags & RECORD_CAME_LAST && (!last || call->took_ns < last->took_ns))
            last = call;
    }
    if (!last)
        return;
    last->rank->times_last++;
    last->rank->lateness_ns += (double)(longest_ns - last->took_ns);
    sample->contests++;
}

/* The excerpts do not all reach equally far, so only the operations with most ranks count. */
static void judge_group(struct sample *sample, const struct call *first, const struct call *end) {
    ptrdiff_t ranks = 2;
    for (const struct call *call = first, *next; call < end; call = next) {
        next = end_of_operation(call, end);
        ranks = MAX(ranks, next - call);
    }
    for (const struct call *call = first, *next; call < end; call = next) {
        next = end_of_operation(call, end);
        if (next - call == ranks)
            judge(sample, call, next);
    }
}

static int by_times_last(const void *left, const void *right) {
    return COMPARE(((const struct rank *)right)->times_last,
                   ((const struct rank *)left)->times_last);
}

/* It leaves the calls pointing at the wrong ranks. */
static json_t *describe_late_ranks(struct sample *sample) {
    const struct call *first = sample->calls;
    const struct call *end = first + sample->call_count;
    qsort(sample->calls, sample->call_count, sizeof *first, by_operation);
    while (first < end && !makes_all_wait(first->record))
        first++;
    for (const struct call *next = first; first < end; first = next) {
        while (next < end && next->record->group == first->record->group)
            next++;
        judge_group(sample, first, next);
    }

    json_t *list = json_array();
    qsort(sample->ranks, sample->rank_count, sizeof *sample->ranks, by_times_last);
    for (size_t i = 0; i < MIN(sample->rank_count, (size_t)LATE_RANKS_LISTED); i++) {
        const struct rank *rank = &sample->ranks[i];
        double times = (double)rank->times_last;
        if (rank->times_last > 0)
            json_array_append_new(
                list, json_pack("{sI ss si sf sf}", "rank", (json_int_t)rank->head->rank, "host",
                                text_field(rank->node, "host"), "pid", rank->head->pid, "share",
                                times / (double)sample->contests, "late_by_us",
                                rank->lateness_ns / times / NS_PER_US));
    }
    return list;
}

static void count(const struct rank_excerpt *excerpt, void *context) {
    struct sample *room = context;
    room->rank_count++;
    room->call_count += excerpt->head->records;
}

void sample_describe(json_t *job, const struct report_data *data) {
    struct sample room = {0};
    excerpts_visit(job, data, count, &room);
    struct sample sample = {.calls = must_allocate(room.call_count, sizeof *sample.calls),
                            .ranks = must_allocate(room.rank_count, sizeof *sample.ranks)};
    excerpts_visit(job, data, collect, &sample);
    json_object_set_new(job, "calls", describe_kinds(&sample));
    json_object_set_new(job, "late_ranks", describe_late_ranks(&sample));
    free(sample.calls);
    free(sample.ranks);
}
