/* Groups made from other groups. Every member works out the new group's id by itself, so only this
 * node's daemon is asked, and no other rank is waited for. */
#include "client/group.h"
#include "client/last_error.h"
#include "client/request.h"

#include <search.h>
#include <stdlib.h>

struct member_list {
    uint32_t *world_ranks;
    uint32_t count;
    uint32_t own_index;
};

static bool list_init(struct member_list *list, uint32_t capacity) {
    *list = (struct member_list){malloc(capacity * sizeof(uint32_t)), .own_index = NOBODY};
    return list->world_ranks != NULL;
}

static void list_add(struct member_list *list, const struct group *parent, uint32_t rank) {
    if (rank == parent->rank)
        list->own_index = list->count;
    list->world_ranks[list->count++] = group_charter(parent)->seats[rank].world_rank;
}

static uint64_t list_hash(const struct member_list *list) {
    uint64_t hash = list->count;
    for (uint32_t i = 0; i < list->count; i++)
        hash = hash_step(hash, list->world_ranks[i]);
    return hash;
}

/* Takes the list. `sequence` tells apart the groups that the parent has made of the same ranks. */
static colld_status make_child(struct group *parent, struct member_list *list, uint64_t sequence,
                               colld_group **handle) {
    uint64_t id = hash_step(hash_step(group_charter(parent)->head->id, list_hash(list)), sequence);
    job_lock(parent->job);
    colld_status status = group_open(parent->job, id, group_charter(parent)->head->ledger,
                                     list->world_ranks, list->count, list->own_index, handle);
    job_unlock(parent->job);
    free(list->world_ranks);
    return status;
}

/* Sequences of all ranks are even, and those of listed ranks odd. */
static uint64_t next_shared_sequence(struct group *parent) {
    job_lock(parent->job);
    uint64_t sequence = 2 * parent->children++;
    job_unlock(parent->job);
    return sequence;
}

struct list_history {
    uint64_t hash;
    uint64_t groups;
};

static int compare_histories(const void *left, const void *right) {
    uint64_t a = ((const struct list_history *)left)->hash;
    uint64_t b = ((const struct list_history *)right)->hash;
    return (a > b) - (a < b);
}

/* Ranks outside a list do not count its groups, so each list has a count of its own. */
static bool next_list_sequence(struct group *parent, const struct member_list *list,
                               uint64_t *sequence) {
    struct list_history *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return false;
    *fresh = (struct list_history){.hash = list_hash(list)};
    job_lock(parent->job);
    struct list_history **found = tsearch(fresh, &parent->list_histories, compare_histories);
    if (found)
        *sequence = 2 * (*found)->groups++ + 1;
    if (!found || *found != fresh)
        free(fresh);
    job_unlock(parent->job);
    return found != NULL;
}

colld_status colld_group_duplicate(colld_group *parent, colld_group **group) {
    if (!parent || !group)
        return fail_null(__func__, parent ? "group" : "parent");
    *group = NULL;
    struct group *from = parent->group;
    struct member_list list;
    if (!list_init(&list, from->size))
        return fail_out_of_memory();
    for (uint32_t rank = 0; rank < from->size; rank++)
        list_add(&list, from, rank);
    return make_child(from, &list, next_shared_sequence(from), group);
}

static colld_status check_ranks(const int *ranks, int count, uint32_t size) {
    bool *listed = calloc(size, sizeof *listed);
    colld_status status = listed ? COLLD_OK : fail_out_of_memory();
    for (int i = 0; listed && i < count && status == COLLD_OK; i++) {
        if ((uint32_t)ranks[i] >= size)
            status =
                FAIL(COLLD_ERR_INVALID, "cannot make a group: %d is not one of the ranks 0 to %u",
                     ranks[i], size - 1);
        else if (listed[ranks[i]])
            status =
                FAIL(COLLD_ERR_INVALID, "cannot make a group: rank %d is listed twice", ranks[i]);
        else
            listed[ranks[i]] = true;
    }
    free(listed);
    return status;
}

/* With `name` NULL, the list's count of groups stands in for it. */
static colld_status make_listed(const char *function, colld_group *parent, const int *ranks,
                                int count, const uint64_t *name, colld_group **group) {
    if (!parent || !group)
        return fail_null(function, parent ? "group" : "parent");
    *group = NULL;
    if (count < 0)
        return FAIL(COLLD_ERR_INVALID, "cannot make a group of %d ranks", count);
    if (!ranks && count > 0)
        return fail_null(function, "ranks");
    struct group *from = parent->group;
    colld_status status = check_ranks(ranks, count, from->size);
    if (status != COLLD_OK)
        return status;

    struct member_list list;
    if (!list_init(&list, from->size))
        return fail_out_of_memory();
    for (int i = 0; i < count; i++)
        list_add(&list, from, (uint32_t)ranks[i]);
    uint64_t sequence = name ? hash_step(UINT64_MAX / 3, *name) : 0; /* Far from any count. */
    if (list.own_index != NOBODY && (name || next_list_sequence(from, &list, &sequence)))
        return make_child(from, &list, sequence, group);
    free(list.world_ranks);
    return list.own_index == NOBODY ? COLLD_OK : fail_out_of_memory();
}

colld_status colld_group_from_ranks(colld_group *parent, const int *ranks, int count,
                                    colld_group **group) {
    return make_listed(__func__, parent, ranks, count, NULL, group);
}

colld_status colld_group_named(colld_group *parent, const int *ranks, int count, uint64_t name,
                               colld_group **group) {
    return make_listed(__func__, parent, ranks, count, &name, group);
}

struct wish {
    int32_t color;
    int32_t key;
    uint32_t rank;
};

static int compare_wishes(const void *left, const void *right) {
    const struct wish *a = left;
    const struct wish *b = right;
    if (a->key != b->key)
        return a->key > b->key ? 1 : -1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static colld_status join_color(struct group *parent, struct wish *wishes, int color,
                               colld_group **group) {
    uint64_t sequence = next_shared_sequence(parent);
    if (color < 0)
        return COLLD_OK;
    struct member_list list;
    if (!list_init(&list, parent->size))
        return fail_out_of_memory();
    qsort(wishes, parent->size, sizeof *wishes, compare_wishes);
    for (uint32_t i = 0; i < parent->size; i++)
        if (wishes[i].color == color)
            list_add(&list, parent, wishes[i].rank);
    return make_child(parent, &list, sequence, group);
}

colld_status colld_group_split(colld_group *parent, int color, int key, colld_group **group) {
    if (!parent || !group)
        return fail_null(__func__, parent ? "group" : "parent");
    *group = NULL;
    struct group *from = parent->group;
    struct wish own = {color, key, from->rank};
    struct wish *wishes = malloc(from->size * sizeof *wishes);
    if (!wishes)
        return fail_out_of_memory();
    colld_status status = request_allgather(from, &own, wishes, sizeof own);
    if (status == COLLD_OK)
        status = join_color(from, wishes, color, group);
    free(wishes);
    return status;
}

colld_status colld_group_free(colld_group *group) {
    if (!group)
        return COLLD_OK;
    struct group *own = group->group;
    if (own == own->job->world)
        return FAIL(COLLD_ERR_INVALID, "colld_group_free: the world goes with colld_leave");
    job_lock(own->job);
    group_close(own);
    group_release_and_unlock(own);
    return COLLD_OK;
}
