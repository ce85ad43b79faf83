#include "colls/verify/plan_set.h"

#include <stdlib.h>

struct plan_set *plan_set_create(enum family family, algorithm_function *write, struct team team,
                                 struct finding *finding) {
    struct plan_set *set = calloc(1, sizeof *set + team.size * sizeof(struct plan *));
    if (!set) {
        finding_out_of_memory(finding);
        return NULL;
    }
    *set = (struct plan_set){family, team.size, team.root};

    const char *problem = NULL;
    for (team.rank = 0; team.rank < team.size && !problem; team.rank++)
        set->plans[team.rank] = plan_build(family, write, team, &problem);
    if (!problem)
        return set;

    if (problem == plan_out_of_memory)
        finding_out_of_memory(finding);
    else
        finding_set(finding, VERDICT_MALFORMED, "rank %d: %s", team.rank - 1, problem);
    plan_set_destroy(set);
    return NULL;
}

void plan_set_destroy(struct plan_set *set) {
    if (!set)
        return;
    for (int rank = 0; rank < set->size; rank++)
        plan_destroy(set->plans[rank]);
    free(set);
}
