#include "colls/local/call.h"

#include <inttypes.h>
#include <string.h>

/* Every actor maps every buffer, so the page tables grow with the square of the members. Past this,
 * each maps only what it touches. */
#define MAX_WARM_BYTES (1024 * MIB)

static colld_status check_sizes(const struct recipe *recipe, uint32_t ranks, struct error *error) {
    const struct signature *signature = &recipe->signature;
    uint64_t blocks = collective_is_per_rank(recipe->info) ? ranks : 1;
    uint64_t bytes;
    if (__builtin_mul_overflow(signature->count, blocks * signature->element_bytes, &bytes) ||
        (bytes > MAX_BUFFER_BYTES && recipe->info->sizes == SIZES_EQUAL))
        return error_set(error, COLLD_ERR_INVALID,
                         "a count of %" PRIu64 " overflows the limit of 64 TiB for a buffer",
                         signature->count);
    if (blocks * recipe->reducer.partial_bytes > board_area_bytes(ranks))
        return error_set(error, COLLD_ERR_RESOURCE,
                         "one operand for each of %u ranks exceeds %zu bytes; use smaller operands",
                         ranks, board_area_bytes(ranks));
    return COLLD_OK;
}

/* Later code relies on a field being 0 where the collective has no use for it. */
static bool is_well_formed(const struct signature *signature) {
    if (signature->collective >= COLLECTIVES)
        return false;
    const struct collective_info *info = &collectives[signature->collective];
    bool has_count = info->family != FAMILY_BARRIER && info->sizes != SIZES_PRIVATE;
    return (has_count || signature->count == 0) &&
           (collective_has_root(info) || signature->root == 0) &&
           (info->reduces || signature->op == 0) &&
           signature->ordered <= (signature->op == OP_USER) &&
           signature->in_place <= collective_shows_in_place(signature->collective);
}

colld_status recipe_init(struct recipe *recipe, const struct signature *signature,
                         const struct charter *charter, struct error *error) {
    uint32_t ranks = charter->head->size;
    if (!is_well_formed(signature))
        return error_set(error, COLLD_ERR_INVALID, "the call is malformed");
    if (signature->root >= ranks)
        return error_set(error, COLLD_ERR_INVALID, "root %d is not one of the ranks 0 to %u",
                         (int)signature->root, ranks - 1);

    recipe->signature = *signature;
    recipe->info = &collectives[signature->collective];
    recipe->reducer = (struct reducer){.element_bytes = 1, .partial_bytes = 1};
    if (recipe->info->reduces && reducer_init(&recipe->reducer, signature, error) != COLLD_OK)
        return error->status;
    if (recipe->reducer.element_bytes != signature->element_bytes)
        return error_set(error, COLLD_ERR_INVALID, "the element size does not fit the type");
    recipe->reducer.divisor = ranks;
    return check_sizes(recipe, ranks, error);
}

uint64_t recipe_slice(const struct recipe *recipe, uint32_t ranks) {
    uint64_t bytes = recipe->choice.chunk_bytes;
    if (collective_is_per_rank(recipe->info))
        bytes /= ranks;
    bytes = MAX(bytes - bytes % CACHE_LINE, CACHE_LINE);
    return MAX(bytes / recipe->reducer.partial_bytes, 1);
}

/* With known sizes, the description already shows the hash that the label is folded into. */
static bool differ_only_in_label(const struct signature *signature, const struct signature *other) {
    return signature->sizes_hash != other->sizes_hash &&
           strcmp(signature_describe(signature).text, signature_describe(other).text) == 0;
}

colld_status error_mismatch(struct error *error, uint32_t rank, const char *host,
                            const struct signature *signature, uint32_t other_rank,
                            const char *other_host, const struct signature *other_signature) {
    return error_set(error, COLLD_ERR_MISMATCH,
                     "rank %u on %s called %s, but rank %u on %s called %s%s; all ranks must "
                     "make the same calls in the same order",
                     rank, host, signature_describe(signature).text, other_rank, other_host,
                     signature_describe(other_signature).text,
                     differ_only_in_label(signature, other_signature) ? " with another label" : "");
}

static unsigned entry_flags(const struct ring_entry *entry) {
    return (unsigned)atomic_load_explicit(&entry->stamp, memory_order_relaxed);
}

static colld_status match_signatures(const struct call *call, uint32_t me, struct error *error) {
    const struct board *board = &call->venue->board;
    const struct charter *charter = &call->venue->charter;
    uint32_t member =
        board_first_dissenter(board, call->number, board_everybody(board), &call->recipe.signature);
    if (member == board->members)
        return COLLD_OK;
    struct signature other =
        signature_read_once(&board_entry(board, member, call->number)->signature);
    return error_mismatch(error, charter->member_ranks[me == NOBODY ? 0 : me], charter->head->host,
                          &call->recipe.signature, charter->member_ranks[member],
                          charter->head->host, &other);
}

static bool is_direct(const struct call *call) {
    const struct board *board = &call->venue->board;
    bool direct = recipe_is_local(&call->recipe);
    for (uint32_t member = 0; direct && member < board->members; member++)
        direct = entry_flags(board_entry(board, member, call->number)) & ENTRY_SMALL;
    return direct;
}

static uint64_t buffer_bytes(const struct call *call, const struct ring_entry *entry,
                             enum side side) {
    const struct recipe *recipe = &call->recipe;
    if (recipe->info->sizes != SIZES_EQUAL)
        return read_once(&entry->buffers[side].bytes);
    uint64_t block = recipe->signature.count * recipe->signature.element_bytes;
    return recipe->info->sides[side].per_rank ? block * call->venue->charter.head->size : block;
}

/* Returns false if the buffer is not where its entry says. */
static bool find_buffer(struct call *call, uint32_t member, enum side side) {
    const struct venue *venue = call->venue;
    const struct collective_info *info = call->recipe.info;
    struct ring_entry *entry = board_entry(&venue->board, member, call->number);
    struct buffer *buffer = &call->buffers[member][side];
    *buffer = (struct buffer){.reach = REACH_NONE, .form = FORM_ELEMENTS};
    unsigned flags = entry_flags(entry);
    bool pours =
        form_pours(entry_output_form(flags)) && signature_can_pour(&call->recipe.signature);
    bool may_hold =
        signature_holds(&call->recipe.signature, side, venue->charter.member_ranks[member]) ||
        (pours && side == SIDE_OUT && info->family == FAMILY_BCAST); /* See colld_spread. */
    if (!may_hold || (side == SIDE_OUT && (flags & ENTRY_NO_OUTPUT)))
        return true;

    buffer->bytes = buffer_bytes(call, entry, side);
    if (info->sizes != SIZES_EQUAL && info->sides[side].per_rank)
        buffer->blocks = entry->blocks + (size_t)side * venue->charter.head->size;

    if (side == SIDE_IN && (flags & ENTRY_STAGED)) {
        buffer->reach = REACH_STAGED;
        buffer->base = entry->payload;
        return buffer->bytes <= PAYLOAD_BYTES;
    }
    if (pours)
        buffer->form = side == SIDE_IN ? FORM_TAKEN : entry_output_form(flags);
    if (flags & (1U << side)) {
        struct premises *premises = venue->premises;
        uint32_t owner = venue_seat(venue, member)->local_rank;
        buffer->reach = REACH_SHARED;
        buffer->base = heap_view_reach(&premises->heaps[owner], premises->heap_fd, owner,
                                       read_once(&entry->buffers[side].offset), buffer->bytes);
        return buffer->base != NULL;
    }
    buffer->reach = REACH_PRIVATE;
    call->private_count[side]++;
    return true;
}

static colld_status error_unmapped(struct error *error, const struct charter *charter, uint32_t me,
                                   uint32_t owner) {
    error_set(error, COLLD_ERR_RESOURCE,
              "on %s cannot map a shared buffer of rank %u; check ulimit -v", charter->head->host,
              charter->member_ranks[owner]);
    if (me == NOBODY)
        return error_set(error, error->status,
                         "the daemon %s, and its limit of 16 TiB for each user", error->text);
    return error_set(error, error->status, "rank %u %s", charter->member_ranks[me], error->text);
}

static colld_status find_buffers(struct call *call, uint32_t me, uint8_t *const own[SIDES],
                                 struct error *error) {
    call->private_count[SIDE_IN] = call->private_count[SIDE_OUT] = 0;
    for (uint32_t member = 0; member < call->venue->board.members; member++) {
        bool needs_output = !call->direct || member == me;
        if (!find_buffer(call, member, SIDE_IN) ||
            (needs_output && !find_buffer(call, member, SIDE_OUT)))
            return error_unmapped(error, &call->venue->charter, me, member);
    }
    for (enum side side = 0; me != NOBODY && side < SIDES; side++)
        if (call->buffers[me][side].reach != REACH_STAGED)
            call->buffers[me][side].base = own[side];
    return COLLD_OK;
}

/* No signature holds private sizes, so each receiver compares them with its local senders'. */
static colld_status match_private_sizes(const struct call *call, uint32_t me, struct error *error) {
    const struct charter *charter = &call->venue->charter;
    uint32_t rank = charter->member_ranks[me];
    for (uint32_t member = 0; member < charter->head->members; member++) {
        uint32_t sender = charter->member_ranks[member];
        uint64_t sent = call_block(call, member, SIDE_IN, rank).bytes;
        uint64_t expected = call_block(call, me, SIDE_OUT, sender).bytes;
        if (sent != expected && call->buffers[member][SIDE_IN].reach != REACH_NONE)
            return error_set(error, COLLD_ERR_MISMATCH,
                             "rank %u on %s sends %" PRIu64 " bytes to rank %u, which expects "
                             "%" PRIu64 "; their counts must agree",
                             sender, charter->head->host, sent, rank, expected);
    }
    return COLLD_OK;
}

static void count_chunks(struct call *call) {
    const struct venue *venue = call->venue;
    call->footprint = 0;
    call->first_ticket = read_once(&board_entry(&venue->board, 0, call->number)->first_ticket);
    call->slice = recipe_slice(&call->recipe, venue->charter.head->size);
    call->chunks = 1;
    call->lenders = 0;
    for (uint32_t member = 0; member < venue->board.members; member++) {
        uint64_t chunks = read_once(&board_entry(&venue->board, member, call->number)->chunks);
        call->chunks = MAX(call->chunks, chunks);
        call->lenders += call_member_lends(call, member);
        call->footprint +=
            call->buffers[member][SIDE_IN].bytes + call->buffers[member][SIDE_OUT].bytes;
    }
    call->streams = call->footprint >= venue->charter.head->cache_bytes;
}

colld_status call_open(struct call *call, uint32_t me, uint8_t *const own[SIDES],
                       struct error *error) {
    if (match_signatures(call, me, error) != COLLD_OK)
        return error->status;
    call->direct = is_direct(call);
    if (call->direct && me == NOBODY)
        return COLLD_OK;
    if (find_buffers(call, me, own, error) != COLLD_OK)
        return error->status;
    if (!call->direct)
        count_chunks(call);
    if (call->recipe.info->sizes == SIZES_PRIVATE && me != NOBODY &&
        call->buffers[me][SIDE_OUT].reach != REACH_NONE)
        return match_private_sizes(call, me, error);
    return COLLD_OK;
}

struct span call_block(const struct call *call, uint32_t member, enum side side, uint32_t block) {
    const struct buffer *buffer = &call->buffers[member][side];
    if (buffer->blocks) {
        struct span span = span_read_once(&buffer->blocks[block]);
        return range_fits(span.offset, span.bytes, buffer->bytes) ? span : (struct span){0};
    }
    if (!call->recipe.info->sides[side].per_rank || buffer->reach == REACH_NONE)
        return (struct span){0, buffer->bytes};
    uint64_t bytes = call->recipe.signature.count * call->recipe.signature.element_bytes;
    return (struct span){block * bytes, bytes};
}

bool call_is_light(const struct call *call) {
    uint64_t bytes = 0;
    for (uint32_t member = 0; !call->direct && member < call->venue->board.members; member++)
        bytes += MAX(call->buffers[member][SIDE_IN].bytes, call->buffers[member][SIDE_OUT].bytes);
    return call->direct || (call->chunks == 1 && bytes <= 64 * KIB);
}

/* Only in a call whose blocks are equal is a whole buffer sure to be used. */
void call_warm(const struct call *call, uint64_t allowance_bytes) {
    const struct venue *venue = call->venue;
    if (call->recipe.info->sizes != SIZES_EQUAL || call->footprint > MAX_WARM_BYTES)
        return;
    for (uint32_t member = 0; member < venue->board.members; member++) {
        struct heap_view *heap = &venue->premises->heaps[venue_seat(venue, member)->local_rank];
        for (enum side side = 0; side < SIDES; side++) {
            const struct buffer *buffer = &call->buffers[member][side];
            if (buffer->reach == REACH_SHARED)
                heap_view_warm(heap, buffer->base, buffer->bytes, &allowance_bytes);
        }
    }
}
