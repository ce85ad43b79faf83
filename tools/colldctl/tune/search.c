#include "tools/colldctl/tune/search.h"

#include "tools/colldctl/tune/race.h"

#include <math.h>
#include <stdio.h>

enum { BISECTIONS = 3, PARTS_FOR_BISECTION = 2 };

struct search {
    struct arena *arena;
    struct selector *present;
    double end;
    struct tuning tuning;
};

static struct race race_at(const struct search *search, uint64_t bytes) {
    return (struct race){.arena = search->arena,
                         .workload =
                             arena_workload(search->arena, search->tuning.collective, bytes)};
}

static struct choice present_at(const struct search *search, uint64_t bytes) {
    return selector_at(search->present, bytes).choice;
}

/* The same algorithm with other chunks, where they would cut the call otherwise, and at the other
 * level. */
static void enter_variants(struct race *race, struct choice choice) {
    const struct group_shape *shape = arena_shape(race->arena);
    for (uint32_t chunk_bytes = 32 * KIB; chunk_bytes <= MAX_CHUNK_BYTES; chunk_bytes *= 2) {
        struct choice variant = choice;
        variant.chunk_bytes = chunk_bytes;
        if (MIN(chunk_bytes, choice.chunk_bytes) < race->workload.bytes)
            race_enter(race, variant, false);
    }
    if (choice.flat || (shape->participants[GROUPING_NODES] > 1 && shape->ranks_per_node > 1)) {
        choice.flat = !choice.flat;
        choice.algorithm =
            algorithm_resolve(choice.algorithm, shape_situation(shape, race->workload.collective,
                                                                false, choice.flat));
        race_enter(race, choice, false);
    }
}

/* The fastest of many was probably lucky, so it must win again in a final with fresh samples. */
static bool measure_point(struct search *search, uint64_t bytes, double parts,
                          struct point *point) {
    struct race heat = race_at(search, bytes);
    struct race final = heat;
    struct choice present = present_at(search, heat.workload.bytes);
    if (!race_algorithms(&heat, present, deadline_share(search->arena, search->end, 1.5 * parts)))
        return false;

    const struct entrant *before = race_enter(&final, present, true);
    race_enter(&final, race_fastest(&heat)->choice, false);
    enter_variants(&final, race_fastest(&heat)->choice);
    if (!race_run(&final, deadline_share(search->arena, search->end, 2 * parts)))
        return false;

    const struct entrant *after = race_champion(&final);
    *point = (struct point){
        .bytes = final.workload.bytes,
        .changed = after != before,
        .choice = after->choice,
        .before_us = series_median(&before->times),
        .after_us = series_median(&before->times) * series_ratio(&after->times, &before->times),
    };
    point->choice.max_bytes = point->bytes;
    return true;
}

static struct choice point_choice_at(const struct search *search, const struct point *point,
                                     uint64_t bytes) {
    return point->changed ? point->choice : present_at(search, bytes);
}

static bool lower_choice_wins(struct search *search, const struct point *lower, uint64_t bytes,
                              double parts) {
    struct race race = race_at(search, bytes);
    const struct entrant *low = race_enter(&race, point_choice_at(search, lower, bytes), false);
    race_enter(&race, point_choice_at(search, lower + 1, bytes), false);
    if (race.count == 1 || !race_run(&race, deadline_share(search->arena, search->end, parts)))
        return !lower->changed;
    return race_fastest(&race) == low;
}

/* On a logarithmic scale, and to four significant bits, so that the table has round numbers. */
static uint64_t size_between(uint64_t low, uint64_t high) {
    double middle = sqrt((double)low * (double)high);
    double unit = exp2(floor(log2(middle)) - 3);
    return (uint64_t)(round(middle / unit) * unit);
}

static uint64_t find_crossover(struct search *search, const struct point *lower, double parts) {
    uint64_t low = lower[0].bytes;
    uint64_t high = lower[1].bytes;
    for (int step = 0; step < BISECTIONS; step++) {
        uint64_t middle = size_between(low, high);
        if (lower_choice_wins(search, lower, middle, BISECTIONS * parts - step))
            low = middle;
        else
            high = middle;
    }
    return size_between(low, high);
}

static void show_progress(const struct search *search, const struct point *point) {
    enum collective collective = search->tuning.collective;
    if (arena_is_leader(search->arena))
        fprintf(stderr, "[%5.1f s] %-14s %8s  %10.1f us -> %10.1f us  %s %s\n",
                arena_clock(search->arena), collectives[collective].name,
                bytes_describe(point->bytes).text, point->before_us, point->after_us,
                point->changed ? "take" : "keep", choice_describe(collective, &point->choice).text);
}

static void measure_points(struct search *search, uint64_t max_bytes) {
    struct tuning *tuning = &search->tuning;
    for (uint64_t bytes = SMALLEST_TUNED_BYTES; bytes <= max_bytes; bytes *= SIZE_FACTOR) {
        struct point *point = &tuning->points[tuning->count];
        if (tuning->count > 0 && race_at(search, bytes).workload.bytes == point[-1].bytes)
            continue;
        double sizes_left = 1 + log((double)max_bytes / (double)bytes) / log(SIZE_FACTOR);
        tuning->cut_short = !measure_point(search, bytes, sizes_left + PARTS_FOR_BISECTION, point);
        if (tuning->cut_short)
            return;
        show_progress(search, point);
        tuning->count++;
    }
}

struct tuning search_collective(struct arena *arena, struct selector *present,
                                enum collective collective, uint64_t max_bytes, double end) {
    struct search search = {arena, present, end, {.collective = collective}};
    struct tuning *tuning = &search.tuning;
    selector_focus(present, collective, false);
    measure_points(&search, max_bytes);
    for (size_t i = 0; i + 1 < tuning->count; i++)
        tuning->points[i].choice.max_bytes =
            find_crossover(&search, &tuning->points[i], (double)(tuning->count - 1 - i));
    if (tuning->count > 0 && !tuning->cut_short)
        tuning->points[tuning->count - 1].choice.max_bytes = UINT64_MAX;
    arena_forget_choices(arena);
    return *tuning;
}
