#include "tests/support/trial.h"

#include "tests/support/attempt.h"

#include <inttypes.h>
#include <stdio.h>

static void begin(const struct rank *rank, struct attempt *attempt) {
    rank_note(rank, "starting %s", trial_describe(&attempt->trial).text);
    attempt_load(attempt);
    attempt_start(attempt);
}

static void end(const struct rank *rank, struct attempt *attempt) {
    rank_note(rank, "finishing %s", trial_describe(&attempt->trial).text);
    attempt_wait(attempt);
    attempt_check(attempt);
    attempt->trial.seed++;
}

void trials_run(const struct rank *rank, colld_group *group, const struct trial *trials,
                size_t count, int rounds) {
    struct attempt *attempts = calloc(count, sizeof *attempts);
    for (size_t i = 0; i < count; i++)
        attempt_init(&attempts[i], group, trials[i]);
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++)
            begin(rank, &attempts[i]);
        for (size_t i = 0; i < count; i++)
            end(rank, &attempts[i]);
    }
    for (size_t i = 0; i < count; i++)
        attempt_fini(&attempts[i]);
    free(attempts);
}

void trial_run(const struct rank *rank, struct trial trial) {
    trials_run(rank, rank->world, &trial, 1, 1);
}

struct trial trial_in_way(struct trial trial, size_t way) {
    static const struct {
        const char *shared_inputs;
        const char *shared_outputs;
        const char *calls;
        enum in_place in_place;
    } ways[TRIAL_WAYS] = {
        {"n", "n", "b", IN_PLACE_NOWHERE},       {"y", "y", "n", IN_PLACE_NOWHERE},
        {"n", "n", "n", IN_PLACE_EVERYWHERE},    {"y", "y", "b", IN_PLACE_EVERYWHERE},
        {"y", "n", "p", IN_PLACE_NOWHERE},       {"n", "y", "nb", IN_PLACE_NOWHERE},
        {"ynn", "yny", "bnp", IN_PLACE_NOWHERE}, {"ny", "ny", "pn", IN_PLACE_EVERYWHERE},
    };
    trial.shared_inputs = ways[way % TRIAL_WAYS].shared_inputs;
    trial.shared_outputs = ways[way % TRIAL_WAYS].shared_outputs;
    trial.calls = ways[way % TRIAL_WAYS].calls;
    trial.in_place = ways[way % TRIAL_WAYS].in_place;
    return trial;
}

void trial_run_each_way(const struct rank *rank, struct trial trial) {
    for (size_t way = 0; way < TRIAL_WAYS; way++, trial.seed++, trial.root++)
        trial_run(rank, trial_in_way(trial, way));
}

static const char *trial_op_name(colld_op op) {
    if (user_op_function(op))
        return op == USER_LONG_SUM ? "long sum" : "matrix product";
    return op_name(op);
}

struct trial_text trial_describe(const struct trial *trial) {
    static const char *const places[IN_PLACE_KINDS] = {"", " in place", " in place on even ranks"};
    struct trial_text text;
    snprintf(text.text, sizeof text.text,
             "%s%s of %zu x %zu %s, %s, root %d of %d, shared in %s out %s, calls %s, pours %s%s, "
             "seed %" PRIu64,
             collectives[trial->collective].name, places[trial->in_place], trial->count,
             trial->operand_elements, type_name(trial->type), trial_op_name(trial->op), trial->root,
             trial->ranks, trial->shared_inputs, trial->shared_outputs, trial->calls,
             trial->pours ? trial->pours : "n", trial->misaligned ? ", misaligned" : "",
             trial->seed);
    return text;
}
