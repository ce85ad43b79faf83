#include "daemon/lane/exchange.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/lane_group.h"
#include "daemon/lane/task.h"

#include <inttypes.h>

const struct chunk *exchange_chunk(const struct exchange *exchange) {
    return &exchange->chunk;
}

static uint32_t first_rank(const struct exchange *exchange, uint32_t participant) {
    const struct partition *partition = call_of(exchange)->recipe.partition;
    return partition->rank_at[partition->start[participant]];
}

static uint32_t node_of(const struct exchange *exchange, uint32_t participant) {
    return exchange->group->share->charter.seats[first_rank(exchange, participant)].node;
}

static void fail_for_memory(struct exchange *exchange) {
    struct error why;
    error_set(&why, COLLD_ERR_RESOURCE, "the daemon on %s is out of memory",
              exchange->group->share->charter.head->host);
    lane_group_fail(exchange->group, call_of(exchange)->number, &why);
}

static void fail_for_sizes(struct exchange *exchange, const struct header *header,
                           uint64_t expected_bytes) {
    const struct node_info *nodes = exchange->group->job->share->nodes;
    const struct charter *charter = &exchange->group->share->charter;
    uint32_t sender = MIN(header->address.from_rank, charter->head->size - 1);
    struct error why;
    error_set(&why, COLLD_ERR_MISMATCH,
              "the ranks on %s, from rank %u on, send %" PRIu64
              " bytes to those on %s, which expect %" PRIu64
              "%s; the counts of senders and receivers must agree",
              nodes[charter->seats[sender].node].host, sender, header->whole_bytes,
              charter->head->host, expected_bytes,
              header->whole_bytes == expected_bytes ? " in blocks of other sizes" : "");
    lane_group_fail(exchange->group, call_of(exchange)->number, &why);
}

static void release(struct exchange *exchange) {
    if (--exchange->references > 0)
        return;
    for (struct part *part = exchange->parts; part < exchange->parts + exchange->part_count;
         part++) {
        for (int i = 0; part->tasks && i < part->cached->plan->step_count; i++)
            free(part->tasks[i].parcel);
        free(part->tasks);
        binding_fini(&part->binding);
        cached_plan_release(part->cached);
    }
    lane_group_release(exchange->group);
    free(exchange);
}

void exchange_abandon(struct exchange *exchange) {
    exchange->abandoned = true;
    exchange->group->exchanges[exchange->chunk.slot] = NULL;
    exchange->group->job->lane->lone_exchanges -= call_of(exchange)->chunks == 1;
    LIST_REMOVE(exchange, in_lane);
    release(exchange);
}

/* Messages */

static struct task *find_receiver(struct exchange *exchange, const struct address *address) {
    for (struct part *part = exchange->parts; part < exchange->parts + exchange->part_count;
         part++) {
        if (part->binding.participant != address->to)
            continue;
        int index =
            plan_find_receive(part->binding.plan, (int)address->from, (int)address->ordinal);
        return index < 0 ? NULL : &part->tasks[index];
    }
    return NULL;
}

/* Takes `parcel`, which holds `data` if it is not NULL. */
static void take_data(struct exchange *exchange, const struct header *header,
                      const struct extents *data, struct parcel *parcel) {
    struct task *task = find_receiver(exchange, &header->address);
    const struct extents *target = task && !task->has_message ? task_target(task) : NULL;
    if (!target || target->bytes != data->bytes ||
        (uint32_t)target->sizes_hash != header->sizes_hash) {
        free(parcel);
        fail_for_sizes(exchange, header, target ? target->whole_bytes : 0);
        return;
    }
    task->has_message = true;
    task->parcel = parcel;
    if (task->listening && !task_needs_errand(task)) {
        task_apply(task, data);
        return;
    }

    if (!parcel) {
        task->parcel = parcel_create(header, NULL, data->bytes);
        if (!task->parcel) {
            fail_for_memory(exchange);
            return;
        }
        struct extent holder;
        struct extents copy = task_source(task, &holder);
        extents_copy(&copy, data);
    }
    if (task->listening)
        task_queue_errand(task);
}

static void take_message(struct exchange *exchange, const struct header *header, struct extent data,
                         struct parcel *parcel) {
    bool matches = lane_group_check_signature(exchange->group, call_of(exchange), header);
    if (matches && (header->kind == MESSAGE_DATA || header->kind == MESSAGE_PULLED)) {
        struct extents whole = extents_of(&data);
        take_data(exchange, header, &whole, parcel);
        return;
    }
    if (matches && header->kind == MESSAGE_OFFER)
        courier_signal(exchange->group->job, header->node, header, MESSAGE_PULL);
    free(parcel);
}

void exchange_receive(struct exchange *exchange, const struct header *header, const void *data,
                      size_t bytes) {
    take_message(exchange, header, (struct extent){(uint8_t *)data, bytes}, NULL);
}

static struct header header_for(const struct task *task) {
    const struct exchange *exchange = task->part->exchange;
    uint32_t own = task->part->binding.participant;
    return (struct header){.address = {.group = exchange->group->id,
                                       .operation = call_of(exchange)->number,
                                       .chunk = exchange->chunk.index,
                                       .from = own,
                                       .to = (uint32_t)step_of(task)->peer,
                                       .ordinal = (uint32_t)step_of(task)->ordinal,
                                       .from_rank = first_rank(exchange, own)},
                           .signature = call_of(exchange)->recipe.signature};
}

static void end_loan(const struct exchange *exchange) {
    const struct call *call = call_of(exchange);
    const struct board *board = &call->venue->board;
    if (call->lenders > 0 && --board->head->lent_sends == 0 &&
        board_is_withdrawn(board, UINT64_MAX - 1))
        venue_ring_all(call->venue);
}

/* Returns false if the data may be wrong, in which case the group is about to fail. */
static bool begin_loan(const struct exchange *exchange) {
    const struct call *call = call_of(exchange);
    if (call->lenders > 0)
        call->venue->board.head->lent_sends++;
    if (!board_is_withdrawn(&call->venue->board, call->number))
        return true;
    end_loan(exchange);
    return false;
}

static void on_receipt(struct receipt *receipt, bool sent) {
    struct task *task = (struct task *)receipt;
    struct exchange *exchange = task->part->exchange;
    if (sent && !exchange->abandoned) {
        task_finish(task);
        lane_group_watch(exchange->group);
    }
    end_loan(exchange);
    release(exchange);
}

/* Both ends drop an empty message, except in the first chunk, where it shows that they agree. */
static bool is_dropped(const struct exchange *exchange, const struct extents *data) {
    return data->bytes == 0 && exchange->chunk.index > 0;
}

static void run_send(struct task *task) {
    struct exchange *exchange = task->part->exchange;
    struct extent unused;
    struct extents data = task_source(task, &unused);
    if (is_dropped(exchange, &data)) {
        task_finish(task);
        return;
    }
    struct header header = header_for(task);
    header.sizes_hash = (uint32_t)data.sizes_hash;
    header.whole_bytes = data.whole_bytes;
    uint32_t node = node_of(exchange, header.address.to);
    if (node == exchange->group->job->share->node) {
        take_data(exchange, &header, &data, NULL);
        task_finish(task);
        return;
    }
    if (!begin_loan(exchange))
        return;
    task->receipt.done = on_receipt;
    exchange->references++;
    if (!courier_send(exchange->group->job, node, &header, &data, &task->receipt)) {
        exchange->references--;
        end_loan(exchange);
        fail_for_memory(exchange);
    }
}

static void run_receive(struct task *task) {
    const struct exchange *exchange = task->part->exchange;
    if (task->parcel) {
        task_run_locally(task);
    } else if (exchange->chunk.index > 0 && is_dropped(exchange, task_target(task))) {
        task->has_message = true;
        task_finish(task);
    } else {
        task->listening = true;
    }
}

bool exchange_advance(struct exchange *exchange) {
    bool worked = exchange_collect_errand(exchange);
    for (struct task *task; (task = STAILQ_FIRST(&exchange->ready)); worked = true) {
        STAILQ_REMOVE_HEAD(&exchange->ready, in_queue);
        if (step_of(task)->kind == STEP_SEND)
            run_send(task);
        else if (!step_has_from(step_of(task)))
            run_receive(task);
        else
            task_run_locally(task);
    }
    if (exchange->unfinished > 0 || call_of(exchange)->number >= exchange->group->failed_from)
        return worked;
    actor_end_exchange(&exchange->group->actor, &exchange->chunk);
    exchange_abandon(exchange);
    return true;
}

/* Starting */

static bool start_part(struct exchange *exchange, uint32_t leader) {
    const struct recipe *recipe = &call_of(exchange)->recipe;
    const uint32_t *participant_of = recipe->partition->participant_of;
    struct team team = {
        .rank = (int)participant_of[exchange->group->share->charter.member_ranks[leader]],
        .size = (int)recipe->partition->count,
        .root = (int)participant_of[recipe->signature.root],
        .radix = recipe->choice.radix};
    struct part *part = &exchange->parts[exchange->part_count++];
    part->exchange = exchange;
    part->cached =
        plan_cache_get(&exchange->group->job->lane->plans, recipe->choice.algorithm, team);
    const struct plan *plan = part->cached ? part->cached->plan : NULL;
    if (!plan || !binding_init(&part->binding, &exchange->chunk, plan, leader, spare(exchange, 0)))
        return false;
    part->tasks = calloc((size_t)plan->step_count + 1, sizeof *part->tasks);
    if (!part->tasks)
        return false;

    exchange->unfinished += (size_t)plan->step_count;
    for (int i = 0; i < plan->step_count; i++) {
        part->tasks[i] = (struct task){.part = part, .waiting_for = plan->steps[i].prerequisites};
        if (plan->steps[i].prerequisites == 0)
            STAILQ_INSERT_TAIL(&exchange->ready, &part->tasks[i], in_queue);
    }
    part_copy_own_block(part);
    return true;
}

static uint32_t count_parts(const struct call *call) {
    uint32_t count = 0;
    for (uint32_t member = 0; member < call->venue->board.members; count++)
        member = call_participant_end(call, member);
    return count;
}

static void take_early_messages(struct exchange *exchange) {
    struct lane_job *job = exchange->group->job;
    struct parcel *parcel = stash_take_chunk(&job->stash, exchange->group->id,
                                             call_of(exchange)->number, exchange->chunk.index);
    for (struct parcel *next; parcel; parcel = next) {
        next = parcel->next;
        courier_repay(job, &parcel->header, parcel->bytes);
        struct header header = parcel->header;
        take_message(exchange, &header, (struct extent){parcel->data, parcel->bytes}, parcel);
    }
}

void exchange_start(struct lane_group *group, const struct chunk *chunk) {
    const struct call *call = chunk->call;
    struct lane *lane = group->job->lane;
    struct exchange *exchange =
        must_allocate(1, sizeof *exchange + count_parts(call) * sizeof(struct part));
    exchange->group = group;
    exchange->chunk = *chunk;
    exchange->references = 1;
    STAILQ_INIT(&exchange->ready);
    STAILQ_INIT(&exchange->errands);
    LIST_INSERT_HEAD(&lane->exchanges, exchange, in_lane);
    lane->lone_exchanges += call->chunks == 1;
    group->exchanges[chunk->slot] = exchange;
    group->references++;

    for (uint32_t leader = 0; leader < call->venue->board.members;
         leader = call_participant_end(call, leader)) {
        if (!start_part(exchange, leader)) {
            fail_for_memory(exchange);
            exchange_abandon(exchange);
            return;
        }
    }
    take_early_messages(exchange);
    exchange_advance(exchange);
}

static void probe(struct exchange *exchange, const struct part *part) {
    struct lane_job *job = exchange->group->job;
    const struct plan *plan = part->binding.plan;
    uint32_t last_node = job->share->node;
    for (int i = 0; i < plan->receive_count; i++) {
        const struct task *task = &part->tasks[plan->receives[i]];
        uint32_t node = node_of(exchange, (uint32_t)step_of(task)->peer);
        if (!task->listening || task->has_message || node == last_node || node == job->share->node)
            continue;
        struct header header = header_for(task);
        courier_signal(job, node, &header, MESSAGE_PROBE);
        last_node = node;
    }
}

void exchanges_probe_slow(struct lane *lane) {
    struct exchange *exchange;
    LIST_FOREACH (exchange, &lane->exchanges, in_lane) {
        lane_group_watch(exchange->group); /* To notice that the group has failed. */
        if (exchange->chunk.index > 0 || ++exchange->ticks != 2)
            continue;
        for (uint32_t i = 0; i < exchange->part_count; i++)
            probe(exchange, &exchange->parts[i]);
    }
}
