#include "client/post.h"

#include <string.h>

/* An entry can be written again once every member is done with its last use. A rank that is stalled
 * for one is woken by post_free_entry. That spares every call a fence, and so can miss a rank that
 * stalls in the same instant; then the next post or the rank's own watch wakes it. */
static bool has_room(struct group *group, uint64_t number) {
    if (number < group->room_until)
        return true;
    const struct board *board = &group->actor.venue.board;
    group->room_until = board_slowest_done(board) + RING_ENTRIES;
    if (number >= group->room_until && !group->stalled) {
        group->stalled = true;
        atomic_fetch_add(&board->head->stalled, 1);
        group->room_until = board_slowest_done(board) + RING_ENTRIES;
    }
    if (number < group->room_until && group->stalled) {
        group->stalled = false;
        atomic_fetch_sub(&board->head->stalled, 1);
    }
    return number < group->room_until;
}

/* Taking turns at a slot saves a copy, but among many members, or on few cores, each turn is a
 * wait. */
static uint64_t staging_limit(const struct group *group, const struct order *order) {
    if (order->recipe.choice.local != LOCAL_AUTO)
        return order->recipe.choice.local == LOCAL_DIRECT ? PAYLOAD_BYTES : 0;
    uint32_t members = group->actor.venue.board.members;
    bool crowded = hall_is_crowded(group->job->premises.hall);
    return crowded || members > 4 ? PAYLOAD_BYTES : SMALL_BYTES;
}

static void stage_block(void *to, const struct order *order, struct span block) {
    struct operand from = {order->data[SIDE_IN] + block.offset,
                           order->pour_flag ? FORM_TAKEN : FORM_ELEMENTS};
    pour_or_copy((struct operand){to, FORM_ELEMENTS}, from, block.bytes);
}

static void stage_input(struct ring_entry *entry, const struct order *order, uint32_t ranks) {
    if (!order->blocks[SIDE_IN]) {
        if (order->bytes[SIDE_IN] > 0)
            stage_block(entry->payload, order, (struct span){0, order->bytes[SIDE_IN]});
        return;
    }
    uint64_t offset = 0;
    for (uint32_t index = 0; index < ranks; index++) {
        struct span block = order->blocks[SIDE_IN][index];
        if (block.bytes > 0)
            stage_block(entry->payload + offset, order, block);
        entry->blocks[index] = (struct span){offset, block.bytes};
        offset += block.bytes;
    }
}

static uint64_t largest_block_bytes(const struct order *order, enum side side, uint32_t ranks) {
    uint64_t largest = order->blocks[side] ? 0 : order->bytes[side];
    for (uint32_t index = 0; order->blocks[side] && index < ranks; index++)
        largest = MAX(largest, order->blocks[side][index].bytes);
    return largest;
}

static uint64_t chunks_needed(const struct order *order, uint32_t ranks) {
    uint64_t count = order->recipe.signature.count;
    if (order->recipe.info->sizes == SIZES_PRIVATE)
        count = MAX(largest_block_bytes(order, SIDE_IN, ranks),
                    largest_block_bytes(order, SIDE_OUT, ranks));
    return MAX(divide_up(count, recipe_slice(&order->recipe, ranks)), 1);
}

/* Returns the flags of the buffers that others can reach in the heap. */
static unsigned describe_buffers(const struct group *group, const struct order *order,
                                 struct ring_entry *entry) {
    unsigned flags = 0;
    for (enum side side = 0; side < SIDES; side++) {
        struct span *buffer = &entry->buffers[side];
        buffer->bytes = order->bytes[side];
        if (order->holds[side] && (side == SIDE_OUT || !order->overwrites_input) &&
            heap_find(group->job->heap, order->data[side], buffer->bytes, &buffer->offset))
            flags |= 1U << side;
        if (order->blocks[side])
            memcpy(entry->blocks + (size_t)side * group->size, order->blocks[side],
                   group->size * sizeof(struct span));
    }
    return flags;
}

/* Returns the entry's flags. */
static unsigned write_entry(struct group *group, const struct order *order,
                            struct ring_entry *entry) {
    enum block_sizes sizes = order->recipe.info->sizes;
    uint64_t input_bytes = order->packed_input_bytes;
    bool small = order_is_direct(order);
    unsigned flags = 0;
    if (!small || sizes != SIZES_EQUAL) {
        flags = describe_buffers(group, order, entry);
        entry->first_ticket = group->next_ticket;
        entry->chunks = chunks_needed(order, group->size);
        if (sizes == SIZES_PRIVATE)
            group->ticket_pending = true;
        else if (!small)
            group->next_ticket += entry->chunks;
    }
    if (small || (!(flags & ENTRY_IN_SHARED) && input_bytes <= staging_limit(group, order))) {
        flags |= ENTRY_STAGED;
        stage_input(entry, order, group->size);
        if (sizes != SIZES_EQUAL)
            entry->buffers[SIDE_IN].bytes = input_bytes;
    }
    entry->signature = order->recipe.signature;
    return flags | order->pour_flag | (small ? ENTRY_SMALL : 0) |
           (order->holds[SIDE_OUT] ? 0 : ENTRY_NO_OUTPUT);
}

static bool can_delegate(const struct colld_request *request, unsigned flags) {
    const struct order *order = &request->order;
    return request->kind != REQUEST_BLOCKING && !(flags & ENTRY_SMALL) &&
           order->recipe.signature.op != OP_USER && (flags & (ENTRY_IN_SHARED | ENTRY_STAGED)) &&
           (flags & (ENTRY_OUT_SHARED | ENTRY_NO_OUTPUT));
}

/* The last member to post stays, to compare all signatures and to see the common work done. In a
 * subgroup's first call all stay, or one could make and free groups until the daemon had no room
 * for those that the others have yet to free. */
static bool may_run_ahead(const struct colld_request *request, unsigned flags) {
    if (request->number == 0 && request->group != request->group->job->world)
        return false;
    const struct recipe *recipe = &request->order.recipe;
    bool only_gives = request->order.holds[SIDE_IN] && (flags & ENTRY_STAGED) &&
                      (flags & ENTRY_NO_OUTPUT) &&
                      recipe->signature.op != OP_USER; /* The lane has errands for member 0. */
    return !request->came_last && recipe->info->sizes == SIZES_EQUAL &&
           ((flags & ENTRY_SMALL) || only_gives);
}

static void delegate(struct group *group, const struct colld_request *request) {
    _Atomic uint64_t *end = &group->actor.venue.board.head->delegated_end;
    uint64_t seen = atomic_load(end);
    while (seen <= request->number &&
           !atomic_compare_exchange_weak(end, &seen, request->number + 1))
        continue;
}

/* Others need only the entry of a direct call, so its output can wait until the user asks. */
static bool is_sure_to_be_direct(const struct colld_request *request, unsigned flags) {
    return (flags & ENTRY_SMALL) && request->order.recipe.info->sizes != SIZES_PRIVATE;
}

static void count_call(struct tally *tally, const struct group *group, const struct order *order) {
    const struct recipe *recipe = &order->recipe;
    uint64_t calls = atomic_load_explicit(&tally->calls, memory_order_relaxed);
    uint64_t bytes = atomic_load_explicit(&tally->bytes, memory_order_relaxed);
    bytes += recipe->info->sizes == SIZES_PRIVATE
                 ? MAX(order->bytes[SIDE_IN], order->bytes[SIDE_OUT])
                 : signature_bytes(&recipe->signature, group->size);
    atomic_store_explicit(&tally->calls, calls + 1, memory_order_relaxed);
    atomic_store_explicit(&tally->bytes, bytes, memory_order_relaxed);
}

bool post_next(struct group *group) {
    struct colld_request *request = group->unposted;
    const struct venue *venue = &group->actor.venue;
    if (group->ticket_pending || venue->charter.head->held || !has_room(group, request->number))
        return false;

    uint32_t edition = charter_edition_for(&venue->charter, request->number);
    struct signature *signature = &request->order.recipe.signature;
    signature->in_place =
        request->order.in_place &&
        venue->charter.head->editions[edition].choices.differs_in_place[signature->collective];
    size_t choice = recipe_choose(&request->order.recipe, &venue->charter, edition);
    uint32_t me = group->actor.hands.member;
    struct ring_entry *entry = board_entry(&venue->board, me, request->number);
    unsigned flags = write_entry(group, &request->order, entry);
    bool delegated = can_delegate(request, flags);
    if (delegated)
        delegate(group, request);
    request->needs_driver = !delegated && !is_sure_to_be_direct(request, flags);
    group->driven -= !request->needs_driver;
    /* Also the fence by which, of members that post at once, at least one sees that it is last. */
    atomic_store(&entry->stamp, entry_stamp(request->number, flags));

    request->came_last = board_all_posted(&venue->board, request->number);
    request->may_run_ahead = may_run_ahead(request, flags);
    if (atomic_load(&venue->board.head->stalled) > 0)
        venue_ring_all(venue);
    hall_note_cpu(&group->job->premises.hall->rank_cpus[group->job->local_rank]);
    if (me == 0)
        count_call(&venue->board.head->tallies[edition][choice], group, &request->order);
    group->unposted = STAILQ_NEXT(request, in_group);
    return true;
}

void post_free_entry(struct group *group, uint64_t operation) {
    const struct venue *venue = &group->actor.venue;
    struct board_head *head = venue->board.head;
    /* Pairs with the load by a member that wants to reuse an entry, after this rank has read it. */
    atomic_store_explicit(&head->members[group->actor.hands.member].done, operation + 1,
                          memory_order_release);
    if (atomic_load_explicit(&head->stalled, memory_order_relaxed) == 0)
        return;
    atomic_thread_fence(memory_order_seq_cst);
    venue_ring_all(venue);
}

#if defined(__x86_64__)
__attribute__((target("prfchw")))
#endif
void post_reclaim_lines(struct group *group, uint64_t operation) {
    const struct board *board = &group->actor.venue.board;
    const struct ring_entry *entry = board_entry(board, group->actor.hands.member, operation - 1);
    for (const uint8_t *line = (const uint8_t *)&entry->stamp;
         line < entry->payload + group->last_express_bytes; line += CACHE_LINE)
        __builtin_prefetch(line, 1);
}
