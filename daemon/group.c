#include "daemon/group.h"

#include "colls/select/selector.h"
#include "daemon/base/alloc.h"
#include "daemon/graveyard.h"
#include "daemon/lane/lanes.h"
#include "daemon/quota.h"
#include "daemon/service.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static uint32_t take_index(struct job *job) {
    uint32_t word = 0;
    while (job->indexes_in_use[word] == UINT64_MAX)
        word++;
    uint32_t bit = (uint32_t)__builtin_ctzll(~job->indexes_in_use[word]);
    job->indexes_in_use[word] |= UINT64_C(1) << bit;
    return 64 * word + bit;
}

static void close_files(struct group *group) {
    if (group->charter_fd >= 0) {
        close(group->charter_fd);
        close(group->board_fd);
    }
    group->charter_fd = group->board_fd = -1;
}

void group_close_files_if_unneeded(struct group *group) {
    if (group->absent == 0)
        close_files(group);
}

/* The lanes must have removed it. */
static void destroy(struct group *group) {
    struct job *job = group->job;
    uint32_t index = group->share->charter.head->index;
    graveyard_take(group->share);
    close_files(group);
    job->indexes_in_use[index / 64] &= ~(UINT64_C(1) << index % 64);
    job->group_count--;
    quota_of(job->uid)->groups--;
    recent_add(&job->freed_groups, group->id);
    index_remove(&job->groups_by_id, &group->id);
    LIST_REMOVE(group, in_job);
    free(group->states);
    free(group->councils);
    free(group->next_choices);
    free(group->members);
    free(group);
}

colld_status group_decide(const struct group *group, const struct table *table,
                          struct choices *choices, struct error *why) {
    const struct charter *charter = &group->share->charter;
    struct group_shape shape = {0};
    const struct partition *nodes = &charter->partitions[GROUPING_NODES];
    memcpy(shape.participants, charter->head->participants, sizeof shape.participants);
    for (uint32_t node = 0; node < nodes->count; node++)
        shape.ranks_per_node = MAX(shape.ranks_per_node, partition_width(nodes, node));
    return selector_decide(table, &shape, group->job->join.algorithm, choices, why);
}

/* A member that is already gone will never come. The root, which knows of it, fails the group. */
static void list_members(struct group *group) {
    const struct job *job = group->job;
    const struct charter *charter = &group->share->charter;
    group->states = must_allocate(charter->head->members, sizeof *group->states);
    group->councils = must_allocate(charter->head->members, sizeof *group->councils);
    group->members = must_allocate(job->share->local_ranks, sizeof *group->members);
    memset(group->members, 0xff, job->share->local_ranks * sizeof *group->members);
    for (uint32_t member = 0; member < charter->head->members; member++) {
        uint32_t local_rank = charter->seats[charter->member_ranks[member]].local_rank;
        bool comes = group->id == WORLD_GROUP || job->clients[local_rank];
        group->members[local_rank] = member;
        group->states[member] = comes ? MEMBER_ABSENT : MEMBER_ENDED;
        group->unended += comes;
    }
    group->absent = group->unended;
}

static struct group *create(struct job *job, uint64_t id, struct ledger *ledger,
                            const struct seat *seats, uint32_t size, struct error *why) {
    struct group draft = {.id = id, .job = job, .ledger = ledger};
    if (quota_of(job->uid)->groups == MAX_GROUPS) {
        error_set(why, COLLD_ERR_RESOURCE, "a user can have %d groups on %s; free some", MAX_GROUPS,
                  service.card.node.host);
        return NULL;
    }
    draft.share = group_share_create(job->share, seats, size, &draft.charter_fd, &draft.board_fd);
    if (!draft.share) {
        error_set(why, COLLD_ERR_RESOURCE, "the daemon on %s cannot make shared memory (%s)",
                  service.card.node.host,
                  errno == EDQUOT
                      ? "this user has reached the limit of 16 TiB of mappings; free some groups"
                      : strerror(errno));
        return NULL;
    }
    if (group_decide(&draft, job->table, &draft.share->charter.head->editions[0].choices, why) !=
        COLLD_OK) {
        close_files(&draft);
        group_share_release(draft.share);
        return NULL;
    }
    charter_keep_first_choices(&draft.share->charter);

    struct charter_head *head = draft.share->charter.head;
    head->id = id;
    head->ledger = ledger->id;
    head->index = take_index(job);
    head->lanes = job->lanes;
    head->cache_bytes = service.cache_bytes;
    memcpy(head->host, service.card.node.host, sizeof head->host);

    struct group *group = must_allocate(1, sizeof *group);
    *group = draft;
    list_members(group);
    job->group_count++;
    quota_of(job->uid)->groups++;
    index_add(&job->groups_by_id, &group->id);
    LIST_INSERT_HEAD(&job->groups, group, in_job);
    lanes_add_group(group->share);
    return group;
}

colld_status group_create_world(struct job *job, struct error *why) {
    struct group *world =
        create(job, WORLD_GROUP, ledger_find(job, job->id), job->seats, job->join.size, why);
    if (!world)
        return why->status;
    for (uint32_t member = 0; member < world->absent; member++)
        world->states[member] = MEMBER_IN;
    world->absent = 0;
    return COLLD_OK;
}

static bool are_distinct_ranks(const struct job *job, const uint32_t *ranks, uint32_t count,
                               uint32_t required) {
    bool *listed = must_allocate(job->join.size, sizeof *listed);
    uint32_t i = 0;
    for (; i < count && ranks[i] < job->join.size && !listed[ranks[i]]; i++)
        listed[ranks[i]] = true;
    bool valid = i == count && listed[required];
    free(listed);
    return valid;
}

/* The keeper hears of the group even if it cannot be made, so that the other ranks get an error. */
static struct group *create_subgroup(struct job *job, struct ledger *ledger,
                                     const struct group_wish *wish, uint32_t rank,
                                     struct error *why) {
    struct control_notice notice = {.group = wish->id, .rank = rank};
    ledger_tell(ledger, CONTROL_GROUP_OPEN, notice, wish->ranks, wish->count);

    struct seat *seats = must_allocate(wish->count, sizeof *seats);
    for (uint32_t i = 0; i < wish->count; i++)
        seats[i] = job->seats[wish->ranks[i]];
    struct group *group = create(job, wish->id, ledger, seats, wish->count, why);
    free(seats);
    if (!group) {
        notice.why = *why;
        ledger_tell(ledger, CONTROL_GROUP_END, notice, NULL, 0);
    } else if (!ledger->keeper) {
        group_fail_here(group, 0, &ledger->why);
    }
    return group;
}

static uint32_t member_of(const struct group *group, uint32_t rank) {
    return group->members[group->job->seats[rank].local_rank];
}

uint32_t group_present_member(const struct group *group, uint32_t rank) {
    uint32_t member = member_of(group, rank);
    return member != NO_RANK && group->states[member] == MEMBER_IN ? member : NO_RANK;
}

uint32_t group_world_rank(const struct group *group, uint32_t rank) {
    const struct charter *charter = &group->share->charter;
    return rank < charter->head->size ? charter->seats[rank].world_rank : NO_RANK;
}

bool group_has_lost(const struct job *job, uint64_t id, uint32_t rank) {
    if (!job_client(job, rank))
        return true;
    const struct group *group = index_find(&job->groups_by_id, id);
    if (!group)
        return recent_has(&job->freed_groups, id);
    uint32_t member = member_of(group, rank);
    return member == NO_RANK || group->states[member] == MEMBER_ENDED;
}

struct group *group_enter(struct job *job, const struct group_wish *wish, uint32_t rank,
                          struct error *why) {
    struct ledger *ledger = ledger_find(job, wish->ledger);
    if (job->abortion.status != COLLD_OK) {
        *why = job->abortion;
        return NULL;
    }
    error_set(why, COLLD_ERR_INVALID, "the daemon was sent a malformed list of ranks");
    if (!ledger || !wish->ranks || wish->id == WORLD_GROUP ||
        !are_distinct_ranks(job, wish->ranks, wish->count, rank))
        return NULL;
    struct group *group = index_find(&job->groups_by_id, wish->id);
    if (!group)
        group = create_subgroup(job, ledger, wish, rank, why);
    if (!group || member_of(group, rank) == NO_RANK ||
        group->states[member_of(group, rank)] != MEMBER_ABSENT)
        return NULL;
    group->states[member_of(group, rank)] = MEMBER_IN;
    group->absent--;
    return group;
}

void group_fail_here(struct group *group, uint64_t operation, const struct error *why) {
    struct job_share *job = group->job->share;
    if (!charter_fail(&group->share->charter, operation, why))
        return;
    hall_ring(job->hall, SLEEPERS_ALL);
    /* So that they withdraw their offers, which the ranks wait for. */
    for (uint32_t lane = 0; group->share->board.head->lent_sends > 0 && lane < job->lane_count;
         lane++)
        hall_summon(job->hall, lane, group->share->charter.head->index, job->inner_fds[lane]);
}

static void fail_and_tell_keeper(struct group *group, uint32_t rank, uint64_t operation,
                                 const struct error *why) {
    group_fail_here(group, operation, why);
    struct control_notice notice = {
        .group = group->id, .operation = operation, .rank = rank, .why = *why};
    ledger_tell(group->ledger, CONTROL_GROUP_END, notice, NULL, 0);
}

void group_fail_everywhere(struct group *group, uint64_t operation, const struct error *why) {
    const struct charter_head *head = group->share->charter.head;
    if (!failure_is_news(operation, why, head->failed_from, head->broken))
        return;
    job_note_failure(group->job, why);
    fail_and_tell_keeper(group, NO_RANK, operation, why);
}

/* Returns whether that has left the group with no rank here. */
static bool end_rank(struct group *group, uint32_t rank, const struct error *why) {
    uint32_t member = member_of(group, rank);
    if (member == NO_RANK || group->states[member] == MEMBER_ENDED)
        return false;
    group->absent -= group->states[member] == MEMBER_ABSENT;
    group->states[member] = MEMBER_ENDED;
    uint64_t done = group->share->board.head->members[member].done;
    fail_and_tell_keeper(group, rank, MIN(done, NEVER_FAILED - 1), why);
    return --group->unended == 0;
}

/* The lanes are asked once for all. On a busy node, thousands of waits for them would hold up the
 * heartbeats for long enough to fail every other job. */
void groups_end_rank(struct job *job, uint32_t rank, const struct error *why) {
    struct group_share **ended = must_allocate(job->group_count + 1, sizeof(struct group_share *));
    size_t count = 0;
    struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        if (end_rank(group, rank, why))
            ended[count++] = group->share;
    if (count > 0)
        lanes_remove_groups(ended);
    for (size_t i = 0; i < count; i++)
        destroy(index_find(&job->groups_by_id, ended[i]->charter.head->id));
    free(ended);
}

void group_lose_rank(struct group *group, uint32_t rank, enum departure how) {
    struct error why;
    job_describe_departure(group->job, rank, how, &why);
    if (group->id == WORLD_GROUP || !end_rank(group, rank, &why))
        return;
    lanes_remove_groups((struct group_share *[]){group->share, NULL});
    destroy(group);
}

void group_watch_departures(struct group *group) {
    if (!group->watches_departures)
        ledger_tell(group->ledger, CONTROL_GROUP_WATCH, (struct control_notice){.group = group->id},
                    NULL, 0);
    group->watches_departures = true;
}

void group_note_departure(struct group *group, uint32_t rank) {
    charter_note_departure(&group->share->charter, rank);
    hall_ring(group->job->share->hall, SLEEPERS_ALL);
}

void group_report_overdue(const struct group *group, uint64_t operation) {
    struct control_notice notice = {.group = group->id, .operation = operation};
    ledger_tell(group->ledger, CONTROL_GROUP_OVERDUE, notice, NULL, 0);
}

/* Of those that have not posted it, the one furthest behind: the others may only lack room in their
 * rings because of it. Gives the number of members if all have posted. */
static uint32_t latest_member(const struct board *board, uint64_t operation) {
    uint32_t latest = board->members;
    uint64_t least_done = 0;
    for (uint32_t member = 0; member < board->members; member++) {
        uint64_t done = board->head->members[member].done;
        if (!board_has_posted(board, member, operation) &&
            (latest == board->members || done < least_done)) {
            latest = member;
            least_done = done;
        }
    }
    return latest;
}

void group_blame_latecomer(struct group *group, uint64_t operation) {
    const struct group_share *share = group->share;
    uint32_t member = latest_member(&share->board, operation);
    if (member == share->board.members)
        return;
    uint32_t rank = share->charter.member_ranks[member];
    const struct client *client = job_client(group->job, share->charter.seats[rank].world_rank);
    struct error why;
    error_set(&why, COLLD_ERR_TIMEOUT,
              "rank %u on %s (pid %d) has not made this call by the deadline; see what it is "
              "doing, or raise the deadline",
              rank, service.card.node.host, client ? (int)client->pid : 0);
    group_fail_everywhere(group, operation, &why);
}

void group_lose_node(struct group *group, uint32_t node, const struct error *why) {
    const struct charter *charter = &group->share->charter;
    for (uint32_t rank = 0; rank < charter->head->size; rank++) {
        if (charter->seats[rank].node != node)
            continue;
        struct error named;
        error_set(&named, why->status, "lost rank %u: %s", charter->seats[rank].world_rank,
                  why->text);
        group_fail_everywhere(group, 0, &named);
        return;
    }
}
