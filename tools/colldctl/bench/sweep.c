#include "tools/colldctl/bench/sweep.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/bench/sheet.h"
#include "tools/colldctl/measure/save.h"

struct sweep {
    const struct settings *settings;
    struct crew crew;
    struct probe probe;
    struct pattern pattern;
    struct sheet sheet;
};

static void *take_buffer(const struct sweep *sweep) {
    const struct settings *settings = sweep->settings;
    size_t bytes = MAX(settings->max_bytes, type_bytes(settings->type) * sweep->probe.ranks);
    if (settings->memory == MEMORY_MALLOC)
        return must_allocate(bytes, 1);
    void *buffer;
    must_succeed(colld_alloc(sweep->crew.world, bytes, &buffer));
    return buffer;
}

static void release_buffer(const struct sweep *sweep, void *buffer) {
    if (sweep->settings->memory == MEMORY_MALLOC)
        free(buffer);
    else
        must_succeed(colld_free(buffer));
}

struct size_list {
    uint64_t bytes[MAX_PLOT_POINTS];
    size_t count;
};

/* Several small sizes may round to the same call. It leaves the probe on that collective. */
static struct size_list list_sizes(struct sweep *sweep, enum collective collective) {
    const struct settings *settings = sweep->settings;
    struct size_list list = {0};
    sweep->probe.collective = collective;
    for (uint64_t bytes = settings->min_bytes; bytes <= settings->max_bytes;
         bytes *= settings->factor) {
        probe_resize(&sweep->probe, bytes);
        if (list.count == 0 || list.bytes[list.count - 1] != probe_bytes(&sweep->probe))
            list.bytes[list.count++] = probe_bytes(&sweep->probe);
    }
    return list;
}

static void time_collective(struct sweep *sweep, enum collective collective, size_t total) {
    struct size_list sizes = list_sizes(sweep, collective);
    bool leads = crew_is_leader(&sweep->crew);
    pattern_init(&sweep->pattern, &sweep->probe, colld_rank(sweep->crew.world));
    for (size_t i = 0; i < sizes.count; i++) {
        probe_resize(&sweep->probe, sizes.bytes[i]);
        if (leads)
            sheet_show_progress(&sweep->probe, sweep->sheet.count, total);
        struct timing timing = timing_take(&sweep->crew, sweep->settings, &sweep->pattern);
        if (leads)
            sheet_add(&sweep->sheet, &timing);
    }
}

static int time_all(struct sweep *sweep) {
    const struct settings *settings = sweep->settings;
    struct probe *probe = &sweep->probe;
    *probe = (struct probe){
        .type = settings->type, .op = settings->op, .ranks = colld_size(sweep->crew.world)};
    probe->in = take_buffer(sweep);
    probe->out = take_buffer(sweep);
    size_t total = 0;
    for (size_t i = 0; i < settings->collective_count; i++)
        total += list_sizes(sweep, settings->collectives[i]).count;
    for (size_t i = 0; i < settings->collective_count; i++)
        time_collective(sweep, settings->collectives[i], total);
    release_buffer(sweep, probe->in);
    release_buffer(sweep, probe->out);
    probe_fini(probe);
    return crew_is_leader(&sweep->crew) ? sheet_finish(&sweep->sheet) : EXIT_SUCCESS;
}

int sweep_run(const struct settings *settings) {
    struct sweep *sweep = must_allocate(1, sizeof *sweep);
    sweep->settings = sweep->sheet.settings = settings;
    sweep->crew = crew_join();
    sweep->sheet.ranks = sweep->crew.shape.participants[GROUPING_RANKS];
    sweep->sheet.nodes = sweep->crew.shape.participants[GROUPING_NODES];
    bool can_save = !crew_is_leader(&sweep->crew) || !settings->svg_path ||
                    save_check(settings->svg_path) == EXIT_SUCCESS;
    int status = crew_all_agree(&sweep->crew, can_save) ? time_all(sweep) : EXIT_FAILURE;
    must_succeed(colld_leave(sweep->crew.world));
    free(sweep);
    return status;
}
