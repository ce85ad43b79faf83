#include "tests/collectives/scenario.h"

#include "tests/support/model.h"
#include "tests/support/numbers.h"

#define FLAT_EVERYWHERE                                                                     \
    "ring level=flat,binomial level=flat,scan:chain level=flat,alltoall:direct level=flat," \
    "barrier:tree level=flat"

/* The ranks are held to the model, so this holds them to the row's own figure. */
static void check_stated_result(const struct scenario *scenario, const char *placement) {
    struct trial trial = scenario->trial;
    trial.collective = COLL_ALLREDUCE;
    trial.ranks = (int)strlen(placement);
    trial.operand_elements = trial.period = 1;
    uint8_t stated[sizeof(long double)] = {0};
    number_write(trial.type, stated, *scenario->result);
    uint8_t *modelled = model_content(&trial, 0, SIDE_OUT, 0);
    assert_memory_equal(modelled, stated, type_bytes(trial.type));
    free(modelled);
}

static void play_collectives(const struct rank *rank, const struct scenario *scenario) {
    struct trial trial = scenario->trial;
    for (trial.collective = 0; trial.collective < COLLECTIVES; trial.collective++)
        if (scenario->collectives >> trial.collective & 1)
            (scenario->one_way ? trial_run : trial_run_each_way)(rank, trial);
}

void scenario_play(struct rank *rank) {
    const struct scenario *scenario = rank->context;
    const char *const *both_levels = WORDS("", FLAT_EVERYWHERE);
    const char *const *algorithms = scenario->algorithms ? scenario->algorithms : both_levels;
    for (; *algorithms; algorithms++) {
        rank_rejoin(rank, *algorithms);
        play_collectives(rank, scenario);
    }
}

void scenario_matches_the_model(void **state) {
    const struct scenario *scenario = *state;
    struct cluster_options options = {.environment = scenario->daemon_environment};
    for (const char *const *placement = scenario->placements; *placement; placement++)
        options.nodes = MAX(options.nodes, placement_nodes(*placement));
    struct cluster *cluster = cluster_start(options);

    for (const char *const *placement = scenario->placements; *placement; placement++) {
        if (scenario->result)
            check_stated_result(scenario, *placement);
        ranks_run(cluster, (struct ranks_options){*placement, scenario_play, scenario,
                                                  scenario->before_join, .body_joins = true});
    }
}
