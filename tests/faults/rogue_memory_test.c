/* Ranks forge calls and write garbage over all the memory that they share with the daemon. The
 * daemon lives, a job beside theirs gets right results, and none of its bytes ever reach them. */
#include "proto/heap_view.h"
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/rogue.h"
#include "tests/support/dice.h"

#include <fcntl.h>
#include <unistd.h>

enum { ROUNDS = 120, CALLS_PER_ROUND = 3, BLOWS_PER_ROUND = 40, BLOW_US = 30 };

/* A forged buffer is either this small or out of range, since the daemon takes one that is merely
 * huge at its word. */
#define HEAP_SPAN (2 * MIB)

struct vandal {
    struct rogue rogue;
    struct rogue_group group;
    struct pipe_yard yard;
    struct dice common; /* The same on all ranks, so that calls match and get far. */
    struct dice own;
};

static uint64_t garbage(struct dice *dice) {
    const uint64_t kinds[] = {0,
                              dice_roll(dice, 16),
                              dice_roll(dice, KIB),
                              UINT64_MAX - dice_roll(dice, 64),
                              UINT64_C(1) << 63,
                              dice_bits(dice) | UINT64_C(1) << 50};
    return DICE_PICK(dice, kinds);
}

/* Mostly valid, with each field now and then not. */
static struct signature forge_signature(struct dice *dice, uint32_t ranks) {
    static const uint64_t counts[] = {0, 1, 7, 1000, 20000};
    static const colld_type types[] = {COLLD_UINT8, COLLD_BFLOAT16, COLLD_FLOAT32, COLLD_INT64};
    static const colld_op ops[] = {COLLD_SUM, COLLD_MAX, COLLD_AVERAGE, OP_USER};
    struct signature signature = {.count = DICE_PICK(dice, counts),
                                  .element_bytes = 1,
                                  .collective = (uint8_t)dice_roll(dice, COLLECTIVES)};
    const struct collective_info *info = &collectives[signature.collective];
    if (info->reduces || dice_one_in(dice, 8)) {
        signature.type = (uint8_t)DICE_PICK(dice, types);
        signature.op = (uint8_t)DICE_PICK(dice, ops);
    }
    if (info->reduces)
        signature.element_bytes = (uint32_t)type_bytes(signature.type);
    if (collective_has_root(info) || dice_one_in(dice, 4))
        signature.root = (uint32_t)dice_roll(dice, ranks);
    signature.ordered = dice_one_in(dice, signature.op == OP_USER ? 2 : 8);
    return signature;
}

static struct span forge_buffer(struct dice *dice) {
    uint64_t bytes = dice_roll(dice, HEAP_SPAN / 2) >> dice_roll(dice, 8);
    if (dice_one_in(dice, 30))
        return (struct span){HEAP_BYTES - dice_roll(dice, HEAP_SPAN), bytes};
    return (struct span){dice_roll(dice, HEAP_SPAN / 2), bytes};
}

static void forge_call(struct vandal *vandal, uint64_t operation, uint64_t *next_ticket) {
    struct dice *own = &vandal->own;
    struct ring_entry *entry = board_entry(&vandal->group.board, vandal->group.member, operation);
    uint64_t block_bytes = dice_roll(&vandal->common, 4 * KIB);
    entry->signature = forge_signature(&vandal->common, vandal->rogue.size);
    entry->first_ticket = *next_ticket;
    entry->chunks = 1 + dice_roll(&vandal->common, 12);
    *next_ticket += entry->chunks;
    for (enum side side = 0; side < SIDES; side++)
        entry->buffers[side] = forge_buffer(own);
    for (uint32_t block = 0; block < SIDES * vandal->rogue.size; block++)
        entry->blocks[block] = (struct span){dice_roll(own, 4 * KIB), block_bytes};

    unsigned flags = ENTRY_IN_SHARED | ENTRY_OUT_SHARED;
    if (dice_one_in(own, 4))
        flags = (unsigned)dice_roll(own, 1 << ENTRY_FLAG_BITS);
    entry->stamp = entry_stamp(operation, flags);
}

/* Blows. Each is dealt while the daemon is at work on the calls. */

static void smash_word(struct dice *dice, void *memory, size_t bytes) {
    ((volatile uint64_t *)memory)[dice_roll(dice, bytes / sizeof(uint64_t))] = garbage(dice);
}

/* Plays the part that the lanes wait for, or goes back on it. */
static void push_a_slot(struct vandal *vandal) {
    const struct board *board = &vandal->group.board;
    struct slot *slot = &board->head->slots[dice_roll(&vandal->own, board->slot_count)];
    slot->errand = 0;
    if (dice_one_in(&vandal->own, 4))
        slot->progress += dice_roll(&vandal->own, 4) - 1;
}

static void smash_an_entry(struct vandal *vandal) {
    struct dice *dice = &vandal->own;
    const struct board *board = &vandal->group.board;
    struct ring_entry *entry = board_entry(board, (uint32_t)dice_roll(dice, board->members),
                                           dice_roll(dice, CALLS_PER_ROUND + 1));
    if (dice_one_in(dice, 3))
        smash_word(dice, entry, offsetof(struct ring_entry, buffers) + sizeof entry->buffers);
    else if (dice_one_in(dice, 2))
        smash_word(dice, (void *)&entry->stamp, sizeof entry->stamp + sizeof entry->signature);
    else
        smash_word(dice, entry->blocks, SIDES * vandal->rogue.size * sizeof *entry->blocks);
}

static void smash_the_board(struct vandal *vandal) {
    struct dice *dice = &vandal->own;
    const struct board *board = &vandal->group.board;
    struct slot *slot = &board->head->slots[dice_roll(dice, board->slot_count)];
    _Atomic uint64_t *words[] = {&slot->progress, &slot->claim, &slot->errand,
                                 &board->head->delegated_end,
                                 &board->head->members[dice_roll(dice, board->members)].done};
    *DICE_PICK(dice, words) = garbage(dice);
    for (int i = 0; i < 100; i++)
        smash_word(dice, board->head->tallies, sizeof board->head->tallies);
}

static void smash_the_hall(struct vandal *vandal) {
    for (int i = 0; i < 1000; i++)
        smash_word(&vandal->own, vandal->rogue.hall, offsetof(struct hall, rank_lists));
}

/* Mostly a pipe that makes sense, so that its bytes travel. */
static void forge_a_pipe(struct vandal *vandal) {
    struct dice *dice = &vandal->own;
    struct hall *hall = vandal->rogue.hall;
    uint32_t number = 1 + (uint32_t)dice_roll(dice, vandal->yard.most_pipes);
    struct pipe *pipe = pipe_find(&vandal->yard, number);
    pipe->target_node = (uint32_t)dice_roll(dice, 4);
    pipe->target_local_rank = (uint32_t)dice_roll(dice, 3);
    pipe->written += dice_roll(dice, 2 * RING_BYTES);
    pipe->wants_receipt = dice_one_in(dice, 2);
    for (int i = 0; i < 5; i++)
        smash_word(dice, pipe, offsetof(struct pipe, wants_receipt));
    pipe->listings[FOR_LANE].next = (uint32_t)dice_roll(dice, vandal->yard.most_pipes + 2);
    hall->lane_news[0].top = number;
    hall_summon(hall, 0, PIPES_INDEX, vandal->rogue.files.fds[FILE_FIRST_LANE]);
}

static void punch_holes(struct vandal *vandal) {
    int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    const struct board *board = &vandal->group.board;
    off_t areas = board->areas - (uint8_t *)board->head;
    assert_int_equal(fallocate(vandal->rogue.files.fds[FILE_HEAP], mode,
                               (off_t)(vandal->rogue.local_rank * HEAP_BYTES), HEAP_SPAN),
                     0);
    assert_int_equal(fallocate(vandal->group.files.fds[FILE_BOARD], mode,
                               dice_one_in(&vandal->own, BLOWS_PER_ROUND) ? 0 : areas,
                               (off_t)board->bytes),
                     0);
}

static const struct row {
    const char *name;
    void (*blow)(struct vandal *vandal);
} rows[] = {
    {"forged calls", push_a_slot},
    {"garbage in the entries", smash_an_entry},
    {"garbage on the board", smash_the_board},
    {"garbage in the hall", smash_the_hall},
    {"garbage in the pipes", forge_a_pipe},
    {"holes in the heap and the board", punch_holes},
};

/* Reads only what exists of a sparse file. */
static void assert_holds_no_secret(int fd) {
    static char page[64 * KIB];
    for (off_t at = 0; (at = lseek(fd, at, SEEK_DATA)) >= 0; at += sizeof page) {
        ssize_t got = pread(fd, page, sizeof page, at);
        assert_true(got > 0);
        assert_null(memmem(page, (size_t)got, BYSTANDER_SECRET, strlen(BYSTANDER_SECRET)));
    }
}

static void vandalize_a_group(struct vandal *vandal, const struct row *row) {
    uint64_t next_ticket = 0;
    for (uint64_t operation = 0; operation < CALLS_PER_ROUND; operation++)
        forge_call(vandal, operation, &next_ticket);
    for (int i = 0; i < BLOWS_PER_ROUND; i++) {
        rogue_summon(&vandal->rogue, &vandal->group);
        usleep(BLOW_US);
        if (dice_one_in(&vandal->own, 4))
            row->blow(vandal);
        else
            push_a_slot(vandal);
    }
}

static uint64_t seed;

static void vandalize(struct rank *rank) {
    const struct row *row = rank->context;
    struct vandal vandal = {.rogue = rogue_join(rank)};
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        rank_note(rank, "seed %d, round %d", (int)seed, (int)round);
        vandal.common = dice_for(seed, round, MAX_TEST_RANKS);
        vandal.own = dice_for(seed, round, vandal.rogue.rank);
        vandal.group = rogue_open_group(&vandal.rogue, round);
        if (round == 1)
            vandal.yard = pipe_yard(vandal.rogue.files.fds[FILE_HEAP], vandal.rogue.size,
                                    vandal.group.board.members);
        rank_meet(rank);
        vandalize_a_group(&vandal, row);
        assert_holds_no_secret(vandal.group.files.fds[FILE_BOARD]);
        if (vandal.group.member == 0)
            assert_holds_no_secret(vandal.rogue.files.fds[FILE_HEAP]);
        rogue_close_group(&vandal.rogue, &vandal.group);
    }
    heap_view_fini(&vandal.yard.view);
    json_decref(node_status(rank->cluster, rank->node));
}

/* Small chunks, and algorithms that need scratch memory, beside the table's own. */
static const struct ranks_options jobs[] = {
    {.placement = "00", .algorithm = "chunk=4K"},
    {.placement = "0120", .algorithm = "bruck chunk=4K,binomial chunk=4K,chunk=4K"},
    {.placement = "010", .algorithm = ALL_FLAT},
};

static void vandals_harm_only_their_own_jobs(void **state) {
    const struct cluster *cluster = drill_shared()->cluster;
    struct bystander *bystander = bystander_start(cluster, "0120");
    struct ranks *running[ARRAY_LEN(jobs)];
    for (size_t i = 0; i < ARRAY_LEN(jobs); i++) {
        struct ranks_options options = jobs[i];
        options.body = vandalize;
        options.body_joins = true;
        options.context = *state;
        seed++;
        running[i] = ranks_start(cluster, options);
    }
    for (size_t i = 0; i < ARRAY_LEN(jobs); i++)
        ranks_finish(running[i]);
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

/* An argument gives other seeds, for a longer search. */
int main(int argc, char **argv) {
    seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    int failures = RUN_DRILL_ROWS(rows, vandals_harm_only_their_own_jobs);
    return failures + drills_stop();
}
