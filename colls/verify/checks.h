/* The parts of a proof. Each relies on those above it, and returns false with `finding` set. */
#pragma once

#include "colls/verify/schedule.h"

/* Of one plan. */
bool check_form(const struct plan *plan, struct finding *finding);
bool check_own_blocks(const struct plan *plan, int root, struct finding *finding);
bool check_races(const struct plan *plan, struct finding *finding);

/* Of all plans together. */
bool check_barrier(const struct schedule *schedule, struct finding *finding);
bool check_results(const struct schedule *schedule, bool ordered, bool in_place,
                   struct finding *finding);
