/* Ranks that write anything to their entries, the rest of the board and the hall, at any point of a
 * call. The lanes must stay inside the job's memory, and come back from every poll. */
#include "tests/fuzz/data_plane.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/posts.h"

static uint32_t size;

static struct group_share *pick_group(struct tape *tape) {
    return data_plane_group(tape_below(tape, size));
}

static void scribble_on_entry(struct tape *tape, struct ring_entry *entry) {
    switch (tape_below(tape, 4)) {
    case 0:
        tape_scribble(tape, entry, offsetof(struct ring_entry, buffers) + sizeof entry->buffers);
        break;
    case 1:
        tape_scribble(tape, &entry->signature, sizeof entry->signature);
        break;
    case 2:
        tape_scribble(tape, entry->blocks, sizeof(struct span) * SIDES * size);
        break;
    default:
        entry->stamp ^= tape_number(tape);
    }
}

static uint64_t pick_operation(struct tape *tape) {
    return posts_count() - 1 - tape_below(tape, RING_ENTRIES);
}

static void spoil_entry(struct tape *tape) {
    const struct board *board = &pick_group(tape)->board;
    uint32_t member = tape_below(tape, board->members);
    scribble_on_entry(tape, board_entry(board, member, pick_operation(tape)));
}

/* A lie that all tell gets past the comparison of signatures. */
static void spoil_all_entries(struct tape *tape) {
    uint64_t operation = pick_operation(tape);
    struct tape lie = *tape;
    for (uint32_t rank = 0; rank < size; rank++) {
        const struct group_share *group = data_plane_group(rank);
        *tape = lie;
        scribble_on_entry(tape,
                          board_entry(&group->board, group->charter.seats[rank].member, operation));
    }
}

static void spoil_head(struct tape *tape) {
    const struct board *board = &pick_group(tape)->board;
    struct board_head *head = board->head;
    struct slot *slot = &head->slots[tape_below(tape, board->slot_count)];
    _Atomic uint64_t *words[] = {&slot->progress, &slot->claim, &slot->errand, &head->delegated_end,
                                 &head->members[tape_below(tape, board->members)].done};
    _Atomic uint64_t *word = words[tape_below(tape, ARRAY_LEN(words))];
    *word ^= tape_number(tape);
}

static void spoil_hall(struct tape *tape) {
    struct hall *hall = pick_group(tape)->job->hall;
    tape_scribble(tape, hall, offsetof(struct hall, rank_cpus));
    tape_scribble(tape, (void *)hall->watched, CACHE_LINE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static tape_step *const steps[] = {posts_call,      posts_do_errands, posts_finish,
                                       data_plane_run,  data_plane_poll,  data_plane_deliver,
                                       data_plane_tick, spoil_entry,      spoil_all_entries,
                                       spoil_head,      spoil_hall};
    struct tape tape = {data, bytes};
    size = data_plane_start(&tape);
    posts_start(size);
    posts_call(&tape);
    tape_play(&tape, steps, ARRAY_LEN(steps));
    data_plane_settle();
    data_plane_stop();
    return 0;
}
