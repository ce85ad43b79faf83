#include "tests/api/everywhere.h"
#include "tests/faults/kit/census.h"
#include "tests/support/buffer.h"
#include "tests/support/dice.h"
#include "tests/support/trial.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct block {
    uint8_t *data;
    size_t bytes;
    uint8_t fill;
};

static struct block block_create(colld_group *group, size_t bytes, uint8_t fill) {
    struct block block = {buffer_allocate(group, bytes, true), bytes, fill};
    assert_non_null(block.data);
    assert_int_equal((uintptr_t)block.data % 64, 0);
    memset(block.data, fill, bytes);
    return block;
}

static void block_check_and_free(struct block block) {
    size_t intact = 0;
    while (intact < block.bytes && block.data[intact] == block.fill)
        intact++;
    assert_int_equal(intact, block.bytes);
    assert_ok(colld_free(block.data));
}

/* Freeing gives pages back, which must never be those of a neighbour. */
static void blocks_never_damage_each_other(struct rank *rank) {
    struct block blocks[64] = {0};
    struct dice dice = dice_for(0, rank->rank, 0);
    for (int step = 0; step < 2000; step++) {
        struct block *block = &DICE_PICK(&dice, blocks);
        block_check_and_free(*block);
        size_t bytes = dice_roll(&dice, (size_t)1 << dice_roll(&dice, 18));
        *block = block_create(rank->world, bytes, 1 + step % 255);
    }
    for (size_t i = 0; i < ARRAY_LEN(blocks); i++)
        block_check_and_free(blocks[i]);
}

static void shared_sum(const struct rank *rank, size_t count) {
    trial_run(rank, (struct trial){COLL_ALLREDUCE, .count = count, .shared_inputs = "y",
                                   .shared_outputs = "y", .calls = "nb"});
}

static void assert_sums_in_place(colld_group *group, struct block *block) {
    assert_ok(colld_allreduce(group, block->data, block->data, block->bytes, COLLD_UINT8, COLLD_SUM,
                              NULL));
    block->fill *= colld_size(group);
}

static void old_blocks_work_after_the_heap_has_grown(struct rank *rank) {
    struct block old = block_create(rank->world, 100 * KIB, 1);
    void *ballast[3];
    for (size_t i = 0; i < ARRAY_LEN(ballast); i++) {
        ballast[i] = buffer_allocate(rank->world, 3 * MIB << i, true);
        shared_sum(rank, 300 * KIB);
        assert_sums_in_place(rank->world, &old);
    }
    for (size_t i = 0; i < ARRAY_LEN(ballast); i++)
        buffer_free(ballast[i], true);
    shared_sum(rank, 300 * KIB);
    block_check_and_free(old);
}

static void freeing_returns_the_memory(struct rank *rank) {
    enum { BLOCK_KIB = 16 * KIB };
    struct block block = block_create(rank->world, BLOCK_KIB * KIB, 1);
    uint64_t held_kib = census_figure(getpid(), "RssShmem");
    assert_ok(colld_free(block.data));
    assert_true(census_figure(getpid(), "RssShmem") + BLOCK_KIB * 7 / 8 < held_kib);
}

static void memory_outlives_its_group_and_job(struct rank *rank) {
    colld_group *group;
    assert_ok(colld_group_duplicate(rank->world, &group));
    struct block block = block_create(group, 200 * KIB, 3);
    assert_ok(colld_group_free(group));
    assert_sums_in_place(rank->world, &block);
    rank_rejoin(rank, NULL);
    assert_sums_in_place(rank->world, &block);
    block_check_and_free(block);
}

static void a_child_does_not_inherit_it(struct rank *rank) {
    struct block block = block_create(rank->world, 4 * KIB, 5);
    pid_t child = process_fork();
    if (child == 0)
        _exit(msync(block.data, 1, MS_ASYNC) == 0 || errno != ENOMEM);
    assert_int_equal(process_wait(child), 0);
    assert_sums_in_place(rank->world, &block);
    block_check_and_free(block);
}

static void only_live_blocks_can_be_freed(struct rank *rank) {
    struct block block = block_create(rank->world, 1 * KIB, 7);
    assert_status(colld_free(block.data + 64), COLLD_ERR_INVALID, "not from colld_alloc");
    assert_status(colld_free(&block), COLLD_ERR_INVALID, "not from colld_alloc");
    block_check_and_free(block);
    assert_status(colld_free(block.data), COLLD_ERR_INVALID, "already free");
    assert_ok(colld_free(NULL));
}

static void too_much_is_refused(struct rank *rank) {
    void *memory = &memory;
    assert_status(colld_alloc(rank->world, SIZE_MAX, &memory), COLLD_ERR_RESOURCE, "limit");
    assert_null(memory);
    shared_sum(rank, 30 * KIB);
}

static void only_blocks_that_saw_a_failure_are_retired(struct rank *rank) {
    colld_group *doomed;
    void *blocks[3];
    assert_ok(colld_group_duplicate(rank->world, &doomed));
    assert_ok(colld_alloc(rank->world, 2000, &blocks[0]));
    assert_ok(colld_abort(doomed, "a test"));
    assert_status(colld_barrier(doomed, NULL), COLLD_ERR_ABORTED, "a test");
    assert_ok(colld_free(blocks[0]));
    for (size_t i = 1; i < ARRAY_LEN(blocks); i++) {
        assert_ok(colld_alloc(rank->world, 2000, &blocks[i]));
        assert_ok(colld_free(blocks[i]));
    }
    assert_ptr_not_equal(blocks[1], blocks[0]);
    assert_ptr_equal(blocks[2], blocks[1]);
    assert_ok(colld_barrier(rank->world, NULL));
}

static const struct behaviour behaviours[] = {
    {"blocks never damage each other", blocks_never_damage_each_other},
    {"old blocks work after the heap has grown", old_blocks_work_after_the_heap_has_grown},
    {"freeing returns the memory", freeing_returns_the_memory},
    {"memory outlives its group and its job", memory_outlives_its_group_and_job},
    {"a forked child does not inherit it", a_child_does_not_inherit_it},
    {"only live blocks can be freed", only_live_blocks_can_be_freed},
    {"only blocks that saw a failure are retired", only_blocks_that_saw_a_failure_are_retired},
    {"too much is refused", too_much_is_refused},
};

int main(void) {
    return RUN_CLUSTER_ROWS(behaviours, holds_in_each_placement);
}
