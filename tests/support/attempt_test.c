/* The runner's checks can fail: one wrong bit anywhere is found. */
#include "tests/support/attempt.h"

#include <unistd.h>

enum { COUNT = 1000, BYTES = COUNT * sizeof(int32_t) };

static const struct row {
    const char *name;
    enum side side;
    int offset;
} rows[] = {
    {"the first byte of the output", SIDE_OUT, 0},
    {"the last byte of the output", SIDE_OUT, BYTES - 1},
    {"the byte before the output", SIDE_OUT, -1},
    {"the byte after the output", SIDE_OUT, BYTES},
    {"a byte of the input", SIDE_IN, BYTES / 2},
    {"the byte after the input", SIDE_IN, BYTES},
};

static bool check_passes(struct attempt *attempt) {
    pid_t checker = process_fork();
    if (checker == 0) {
        close(STDERR_FILENO);
        attempt_check(attempt);
        _exit(EXIT_SUCCESS);
    }
    return process_wait(checker) == 0;
}

static void damage_a_result(struct rank *rank) {
    const struct row *row = rank->context;
    struct attempt attempt;
    attempt_init(&attempt, rank->world, (struct trial){COLL_ALLREDUCE, .count = COUNT});
    attempt_load(&attempt);
    attempt_start(&attempt);
    assert_true(check_passes(&attempt));
    attempt.blocks[row->side][0][row->offset] ^= 1;
    assert_false(check_passes(&attempt));
    attempt_fini(&attempt);
}

static void damage_is_found(void **state) {
    ranks_run_alone((struct ranks_options){"00", damage_a_result, .context = *state});
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, damage_is_found);
}
