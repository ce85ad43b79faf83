#include "daemon/usage.h"

#include "colls/algorithms/catalogue.h"
#include "daemon/base/alloc.h"
#include "daemon/graveyard.h"
#include "daemon/group.h"

enum level { LEVEL_NODE, LEVEL_TWO, LEVEL_FLAT, LEVELS };

struct usage {
    struct count {
        uint64_t calls;
        uint64_t bytes;
    } counts[COLLECTIVES][LEVELS][MAX_ALGORITHMS];
};

static struct usage retired;

static struct count *count_for(struct usage *usage, const struct charter *charter,
                               enum collective collective, bool ordered,
                               const struct choice *choice) {
    if (charter->partitions[choice_grouping(choice, collective, ordered)].count == 1)
        return &usage->counts[collective][LEVEL_NODE][0];
    return &usage->counts[collective][choice->flat ? LEVEL_FLAT : LEVEL_TWO][choice->algorithm];
}

static void add_ranges(struct usage *usage, const struct group_share *group, uint32_t edition,
                       enum collective collective, bool ordered, bool in_place) {
    const struct choices *choices = &group->charter.head->editions[edition].choices;
    for (const struct choice *choice = choices_list(choices, collective, ordered, in_place);;
         choice++) {
        struct tally *tally = &group->board.head->tallies[edition][choices_index(choices, choice)];
        struct count *count = count_for(usage, &group->charter, collective, ordered, choice);
        count->calls += atomic_load_explicit(&tally->calls, memory_order_relaxed);
        count->bytes += atomic_load_explicit(&tally->bytes, memory_order_relaxed);
        if (usage == &retired)
            tally->calls = tally->bytes = 0;
        if (choice->max_bytes == UINT64_MAX)
            return;
    }
}

static void add_edition(struct usage *usage, const struct group_share *group, uint32_t edition) {
    const struct edition *used = &group->charter.head->editions[edition];
    if (used->from == UINT64_MAX)
        return;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (int in_place = 0; in_place <= used->choices.differs_in_place[collective]; in_place++)
            for (int ordered = 0; ordered <= collectives[collective].reduces; ordered++)
                add_ranges(usage, group, edition, collective, ordered, in_place);
}

static void add_group(const struct group_share *group, void *usage) {
    for (uint32_t edition = 0; edition < EDITIONS; edition++)
        add_edition(usage, group, edition);
}

void usage_retire(const struct group_share *group) {
    add_group(group, &retired);
}

void usage_retire_edition(const struct group_share *group, uint32_t edition) {
    add_edition(&retired, group, edition);
}

static void add_job(const struct job *job, void *usage) {
    const struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        add_group(group->share, usage);
}

static json_t *describe(const struct usage *usage) {
    static const char *const labels[LEVELS] = {"node", "two_level", "flat"};
    json_t *rows = json_array();
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        for (enum level level = 0; level < LEVELS; level++) {
            for (int algorithm = 0; algorithm < MAX_ALGORITHMS; algorithm++) {
                struct count count = usage->counts[collective][level][algorithm];
                if (count.calls == 0)
                    continue;
                const char *name = level == LEVEL_NODE ? "node_local" : algorithm_name(algorithm);
                json_array_append_new(
                    rows, json_pack("{ss ss ss sI sI}", "collective", collectives[collective].name,
                                    "algorithm", name, "level", labels[level], "calls",
                                    (json_int_t)count.calls, "bytes", (json_int_t)count.bytes));
            }
        }
    }
    return rows;
}

json_t *usage_report(void) {
    struct usage *usage = must_allocate(1, sizeof *usage);
    *usage = retired;
    graveyard_visit(add_group, usage);
    jobs_visit(add_job, usage);
    json_t *rows = describe(usage);
    free(usage);
    return rows;
}
