#include "colls/verify/verify.h"

#include "colls/algorithms/catalogue.h"
#include "colls/verify/checks.h"

enum { EVERY_SIZE_UP_TO = 64 };
static const int larger_sizes[] = {65, 97, 127, 128, 129, 255};
static const int radixes[] = {2, 3, 4, 7, UINT8_MAX};

static bool has_private_sizes(enum family family) {
    for (int i = 0; i < COLLECTIVES; i++)
        if (collectives[i].family == family && collectives[i].sizes == SIZES_PRIVATE)
            return true;
    return false;
}

static bool check_each_plan(const struct plan_set *set, unsigned needs, struct finding *finding) {
    bool sizes_private = has_private_sizes(set->family) && !(needs & NEEDS_KNOWN_SIZES);
    for (int rank = 0; rank < set->size; rank++) {
        const struct plan *plan = set->plans[rank];
        if (plan->work_blocks != set->plans[0]->work_blocks)
            return finding_set(finding, VERDICT_SHAPES_DIFFER,
                               "rank %d splits the work area otherwise than rank 0", rank);
        if (!check_form(plan, finding) || !check_races(plan, finding) ||
            (sizes_private && !check_own_blocks(plan, set->root, finding)))
            return false;
    }
    return true;
}

static bool check_outcome(const struct schedule *schedule, unsigned needs,
                          struct finding *finding) {
    if (schedule->set->family == FAMILY_BARRIER)
        return check_barrier(schedule, finding);
    bool ordered = !(needs & NEEDS_COMMUTATIVE);
    return check_results(schedule, ordered, true, finding) &&
           check_results(schedule, ordered, false, finding);
}

bool verify_plans(const struct plan_set *set, unsigned needs, struct finding *finding) {
    *finding = (struct finding){.verdict = VERDICT_PROVEN};
    if (!check_each_plan(set, needs, finding))
        return false;

    struct schedule schedule;
    bool ok = schedule_init(&schedule, set, finding) && check_outcome(&schedule, needs, finding);
    schedule_fini(&schedule);
    return ok;
}

static void prove_team(const struct algorithm_info *info, struct team team, struct proof *proof) {
    if (proof->finding.verdict != VERDICT_PROVEN)
        return;
    proof->cases++;
    proof->team = team;

    struct plan_set *set = plan_set_create(info->family, info->write, team, &proof->finding);
    if (set)
        verify_plans(set, info->needs, &proof->finding);
    plan_set_destroy(set);
}

static void prove_roots(const struct algorithm_info *info, struct team team, struct proof *proof) {
    prove_team(info, team, proof);
    if (!family_has_root(info->family))
        return;

    const int roots[] = {1, team.size / 2, team.size - 1};
    for (size_t i = 0; i < ARRAY_LEN(roots); i++) {
        if (roots[i] > team.root && roots[i] < team.size) {
            team.root = roots[i];
            prove_team(info, team, proof);
        }
    }
}

static void prove_size(int algorithm, int size, struct proof *proof) {
    if (!algorithm_serves(algorithm, (struct situation){.participants = size}))
        return;
    const struct algorithm_info *info = algorithm_info(algorithm);
    for (size_t i = 0; i < (info->radix ? ARRAY_LEN(radixes) : 1); i++)
        prove_roots(info, (struct team){.size = size, .radix = radixes[i]}, proof);
}

struct proof verify_algorithm(int algorithm, int size) {
    struct proof proof = {.finding.verdict = VERDICT_PROVEN};
    if (size != 0) {
        prove_size(algorithm, size, &proof);
        return proof;
    }
    for (size = 1; size <= EVERY_SIZE_UP_TO; size++)
        prove_size(algorithm, size, &proof);
    for (size_t i = 0; i < ARRAY_LEN(larger_sizes); i++)
        prove_size(algorithm, larger_sizes[i], &proof);
    return proof;
}
