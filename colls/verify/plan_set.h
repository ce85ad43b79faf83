/* The plans of all participants in one collective. */
#pragma once

#include "colls/plan/builder.h"
#include "colls/verify/finding.h"

struct plan_set {
    enum family family;
    int size;
    int root;
    struct plan *plans[]; /* By rank. */
};

/* `team.rank` is ignored. Returns NULL with `finding` set. */
struct plan_set *plan_set_create(enum family family, algorithm_function *write, struct team team,
                                 struct finding *finding);
void plan_set_destroy(struct plan_set *set);
