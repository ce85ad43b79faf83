#include "tests/fuzz/posts.h"

#include "colls/local/call.h"
#include "tests/fuzz/data_plane.h"

/* Enough for a sender to run out of credit. */
#define MAX_POSTED_BYTES (5 * MIB)

static uint32_t size;
static uint64_t posted;
static uint64_t next_ticket;

void posts_start(uint32_t ranks) {
    size = ranks;
    posted = next_ticket = 0;
}

uint64_t posts_count(void) {
    return posted;
}

static void pick_reduction(struct tape *tape, struct signature *signature) {
    signature->type = 1 + (COLLD_INT32 - 1 + tape_byte(tape)) % (TYPE_END - 1);
    signature->op = MIN(1 + tape_below(tape, OP_END + 4), (uint32_t)OP_USER);
    signature->ordered = signature->op == OP_USER && tape_below(tape, 2);
    signature->element_bytes = type_bytes(signature->type);
}

/* Returns the count of the largest block, which not every signature holds. */
static uint64_t pick_signature(struct tape *tape, struct signature *signature) {
    *signature =
        (struct signature){.collective = tape_below(tape, COLLECTIVES), .element_bytes = 1};
    const struct collective_info *info = &collectives[signature->collective];
    if (collective_has_root(info))
        signature->root = tape_below(tape, size);
    if (info->reduces)
        pick_reduction(tape, signature);
    if (info->family == FAMILY_BARRIER)
        return 0;
    uint64_t count = tape_number(tape) % (MAX_POSTED_BYTES / signature->element_bytes);
    signature->count = info->sizes == SIZES_PRIVATE ? 0 : count;
    return count;
}

/* Where sizes differ, so that both ends agree on them. */
static uint64_t block_bytes(const struct signature *signature, uint64_t count, uint32_t rank,
                            uint32_t peer) {
    const struct collective_info *info = &collectives[signature->collective];
    uint32_t key = info->family == FAMILY_ALLTOALL ? rank + peer : peer;
    return count / (info->sizes == SIZES_EQUAL ? 1 : 1 + key % 3) * signature->element_bytes;
}

static void describe_buffers(struct ring_entry *entry, uint64_t count, uint32_t rank) {
    const struct signature *signature = &entry->signature;
    uint64_t offset = 0;
    for (enum side side = 0; side < SIDES; side++) {
        bool per_rank = collectives[signature->collective].sides[side].per_rank;
        uint64_t bytes = per_rank ? 0 : block_bytes(signature, count, rank, rank);
        for (uint32_t peer = 0; per_rank && peer < size; peer++) {
            struct span block = {bytes, block_bytes(signature, count, rank, peer)};
            entry->blocks[side * size + peer] = block;
            bytes += block.bytes;
        }
        entry->buffers[side] = (struct span){offset, bytes};
        offset += round_up(bytes, CACHE_LINE);
    }
}

static uint32_t member_of(uint32_t rank) {
    return data_plane_group(rank)->charter.seats[rank].member;
}

/* Lanes leave the filling for a user's operation to the ranks. */
static void fill_first_chunks(const struct board *board, uint64_t chunks) {
    for (uint64_t chunk = 0; chunk < MIN(chunks, board->slot_count); chunk++)
        board->head->slots[(next_ticket + chunk) % board->slot_count].progress++;
}

void posts_call(struct tape *tape) {
    const struct charter *charter = &data_plane_group(0)->charter;
    struct signature signature;
    struct recipe recipe;
    struct error error;
    uint64_t count = pick_signature(tape, &signature);
    if (recipe_init(&recipe, &signature, charter, &error) != COLLD_OK)
        return;
    recipe_choose(&recipe, charter, 0);
    uint64_t chunks = MAX(divide_up(count, recipe_slice(&recipe, size)), 1);

    uint8_t staging = tape_byte(tape); /* A bit for each rank. */
    for (uint32_t rank = 0; rank < size; rank++) {
        const struct board *board = &data_plane_group(rank)->board;
        struct ring_entry *entry = board_entry(board, member_of(rank), posted);
        entry->signature = signature;
        entry->first_ticket = next_ticket;
        entry->chunks = chunks;
        describe_buffers(entry, count, rank);
        bool staged = (staging >> rank & 1) && entry->buffers[SIDE_IN].bytes <= PAYLOAD_BYTES;
        entry->stamp =
            entry_stamp(posted, ENTRY_OUT_SHARED | (staged ? ENTRY_STAGED : ENTRY_IN_SHARED));
        board->head->delegated_end = posted + 1;
        if (signature.op == OP_USER)
            fill_first_chunks(board, chunks);
    }
    posted++;
    next_ticket += chunks;
}

void posts_do_errands(struct tape *tape) {
    const struct board *board = &data_plane_group(tape_below(tape, size))->board;
    for (uint32_t slot = 0; slot < board->slot_count; slot++)
        board->head->slots[slot].errand = 0;
}

void posts_finish(struct tape *tape) {
    uint32_t rank = tape_below(tape, size);
    data_plane_group(rank)->board.head->members[member_of(rank)].done = posted;
}
