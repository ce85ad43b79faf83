#include "daemon/roster_records.h"

#include "daemon/base/alloc.h"
#include "proto/charter.h"

#include <string.h>

static int compare_ranks(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* With `ranks` NULL, the world. */
static struct record *record_create(struct roster *roster, uint64_t id, const uint32_t *ranks,
                                    uint32_t size) {
    struct record *record = must_allocate(1, sizeof *record);
    record->id = id;
    record->table_version = roster->table_version;
    record->size = record->unended = size;
    record->ranks = must_allocate(size, sizeof *record->ranks);
    record->ended = must_allocate(size, sizeof *record->ended);
    record->is_open_on = must_allocate(roster->node_count, sizeof *record->is_open_on);
    record->is_watched_on = must_allocate(roster->node_count, sizeof *record->is_watched_on);
    record->fault = (struct control_notice){roster->job, id, .operation = NEVER_FAILED};
    for (uint32_t i = 0; i < size; i++)
        record->ranks[i] = ranks ? ranks[i] : i;
    qsort(record->ranks, size, sizeof *record->ranks, compare_ranks);
    index_add(&roster->records_by_id, &record->id);
    LIST_INSERT_HEAD(&roster->records, record, in_roster);
    return record;
}

static void record_destroy(struct roster *roster, struct record *record) {
    index_remove(&roster->records_by_id, &record->id);
    LIST_REMOVE(record, in_roster);
    free(record->ranks);
    free(record->ended);
    free(record->is_open_on);
    free(record->is_watched_on);
    free(record);
}

void record_notify(const struct roster *roster, const struct record *record, enum control_kind kind,
                   const struct control_notice *notice) {
    for (uint32_t node = 0; node < roster->node_count; node++)
        if (record->is_open_on[node])
            control_notify(roster->nodes[node].link, kind, notice);
}

static void record_fail(const struct roster *roster, struct record *record, uint64_t operation,
                        const struct error *why) {
    bool broken = record->breakage.why.status != COLLD_OK;
    if (!failure_is_news(operation, why, record->fault.operation, broken))
        return;
    struct control_notice fault = {roster->job, record->id, operation, .why = *why};
    if (operation < record->fault.operation)
        record->fault = fault;
    if (!broken && why->status != STATUS_DEPARTED)
        record->breakage = fault;
    record_notify(roster, record, CONTROL_FAULT, &fault);
}

static void tell_departure(const struct roster *roster, const struct record *record, uint32_t node,
                           uint32_t rank) {
    control_notify(roster->nodes[node].link, CONTROL_DEPARTED,
                   &(struct control_notice){roster->job, record->id, .rank = rank});
}

/* The rank, if it is in the group and has not ended it, takes part in nothing from `operation` on.
 */
static void record_end_rank(const struct roster *roster, struct record *record, uint32_t rank,
                            uint64_t operation, const struct error *why) {
    const uint32_t *found = bsearch(&rank, record->ranks, record->size, sizeof rank, compare_ranks);
    if (!found || record->ended[found - record->ranks])
        return;
    record->ended[found - record->ranks] = true;
    record->unended--;
    record_fail(roster, record, operation, why);
    for (uint32_t node = 0; node < roster->node_count; node++)
        if (record->is_watched_on[node])
            tell_departure(roster, record, node, rank);
}

static void record_destroy_if_ended(struct roster *roster, struct record *record) {
    if (record->unended == 0)
        record_destroy(roster, record);
}

static void end_ranks_that_are_gone(const struct roster *roster, struct record *record) {
    for (uint32_t i = 0; i < record->size; i++) {
        if (!roster->gone[record->ranks[i]])
            continue;
        struct error why;
        error_set(&why, COLLD_ERR_PEER_LOST,
                  "rank %u on %s was gone before it made this group; check its output",
                  record->ranks[i], roster_host_of(roster, record->ranks[i]));
        record_end_rank(roster, record, record->ranks[i], 0, &why);
    }
}

void records_open_world(struct roster *roster) {
    struct record *world = record_create(roster, WORLD_GROUP, NULL, roster->join.size);
    memset(world->is_open_on, true, roster->node_count);
}

struct record *records_open_group(struct roster *roster, uint32_t node, uint64_t id,
                                  const uint32_t *ranks, uint32_t count) {
    struct record *record = index_find(&roster->records_by_id, id);
    if (!record) {
        record = record_create(roster, id, ranks, count);
        end_ranks_that_are_gone(roster, record);
    }
    record->is_open_on[node] = true;
    if (record->fault.operation != NEVER_FAILED)
        control_notify(roster->nodes[node].link, CONTROL_FAULT, &record->fault);
    if (record->breakage.why.status != COLLD_OK)
        control_notify(roster->nodes[node].link, CONTROL_FAULT, &record->breakage);
    return record;
}

void records_end_group(struct roster *roster, const struct control_notice *notice) {
    struct record *record = index_find(&roster->records_by_id, notice->group);
    if (!record)
        return;
    if (notice->rank == NO_RANK)
        record_fail(roster, record, notice->operation, &notice->why);
    else
        record_end_rank(roster, record, notice->rank, notice->operation, &notice->why);
    record_destroy_if_ended(roster, record);
}

void records_watch_group(const struct roster *roster, uint32_t node, uint64_t id) {
    struct record *record = index_find(&roster->records_by_id, id);
    if (!record || record->is_watched_on[node])
        return;
    record->is_watched_on[node] = true;
    for (uint32_t i = 0; i < record->size; i++)
        if (record->ended[i])
            tell_departure(roster, record, node, record->ranks[i]);
}

void records_ask_who_is_late(const struct roster *roster, const struct control_notice *notice) {
    struct record *record = index_find(&roster->records_by_id, notice->group);
    if (!record || record->inquired > notice->operation)
        return;
    record->inquired = notice->operation + 1;
    record_notify(roster, record, CONTROL_WHO_IS_LATE, notice);
}

void records_end_rank(struct roster *roster, uint32_t rank, const struct error *why) {
    for (struct record *record = LIST_FIRST(&roster->records), *next; record; record = next) {
        next = LIST_NEXT(record, in_roster);
        record_end_rank(roster, record, rank, 0, why);
        record_destroy_if_ended(roster, record);
    }
}

void records_clear(struct roster *roster) {
    for (struct record *record; (record = index_any(&roster->records_by_id));)
        record_destroy(roster, record);
}
