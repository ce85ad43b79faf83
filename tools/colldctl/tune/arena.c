#include "tools/colldctl/tune/arena.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/measure/crew.h"
#include "tools/colldctl/measure/probe.h"
#include "tools/colldctl/measure/statistics.h"
#include "tools/colldctl/report.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

enum { MAX_JOBS = 64 };

/* A job can force only one choice, so each choice has a job of its own. */
struct forcing_job {
    struct choice choice;
    colld_group *world;
};

struct arena {
    struct crew crew;
    uint64_t nonce; /* For the names of the jobs below. */
    uint64_t start_ns;
    double clock;
    float *in;
    float *out;
    struct forcing_job jobs[MAX_JOBS];
    size_t job_count;
    unsigned jobs_made;
};

struct arena *arena_create(uint64_t max_bytes) {
    struct arena *arena = must_allocate(1, sizeof *arena);
    unsetenv("COLLD_ALGORITHM");
    arena->crew = crew_join();
    arena->start_ns = now_ns();
    randombytes_buf(&arena->nonce, sizeof arena->nonce);
    must_succeed(colld_bcast(arena->crew.world, &arena->nonce, 1, COLLD_UINT64, 0, NULL));

    size_t count = MAX(max_bytes / sizeof(float), (size_t)colld_size(arena->crew.world));
    arena->in = must_allocate(count, sizeof(float));
    arena->out = must_allocate(count, sizeof(float));
    for (size_t i = 0; i < count; i++) /* So that no call pays for a first touch. */
        arena->in[i] = arena->out[i] = 1;
    return arena;
}

void arena_destroy(struct arena *arena) {
    arena_forget_choices(arena);
    must_succeed(colld_leave(arena->crew.world));
    free(arena->in);
    free(arena->out);
    free(arena);
}

bool arena_is_leader(const struct arena *arena) {
    return crew_is_leader(&arena->crew);
}

const struct group_shape *arena_shape(const struct arena *arena) {
    return &arena->crew.shape;
}

double arena_clock(const struct arena *arena) {
    return arena->clock;
}

bool arena_all_agree(struct arena *arena, bool agrees) {
    return crew_all_agree(&arena->crew, agrees);
}

static struct table *load_daemon_table(struct error *error) {
    json_t *report = report_fetch(NULL, error);
    struct table *table = report ? table_load(text_field(report, "table"), error) : NULL;
    if (report && !table)
        error_set(error, error->status, "cannot read the daemon's table (%s); name it with --table",
                  error->text);
    json_decref(report);
    return table;
}

struct table *arena_share_table(struct arena *arena, const char *path) {
    struct error error;
    struct table *table = NULL;
    if (arena_is_leader(arena) &&
        !(table = path ? table_load(path, &error) : load_daemon_table(&error)))
        cli_fail("%s", error.text);

    size_t bytes = 0; /* No table is empty, so this means that the leader has none. */
    const char *own_text = table ? table_text(table, &bytes) : NULL;
    must_succeed(colld_bcast(arena->crew.world, &bytes, sizeof bytes, COLLD_BYTE, 0, NULL));
    if (bytes == 0) {
        arena_destroy(arena);
        exit(EXIT_FAILURE);
    }
    char *text = must_allocate(bytes, 1);
    if (own_text)
        memcpy(text, own_text, bytes);
    must_succeed(colld_bcast(arena->crew.world, text, bytes, COLLD_BYTE, 0, NULL));
    if (!table && !(table = table_parse("rank 0's table", text, bytes, &error)))
        exit(cli_fail("%s", error.text));
    free(text);
    return table;
}

static struct probe probe_for(const struct arena *arena, enum collective collective,
                              uint64_t bytes) {
    struct probe probe = {.collective = collective,
                          .type = COLLD_FLOAT32,
                          .op = COLLD_SUM,
                          .ranks = colld_size(arena->crew.world),
                          .in = arena->in,
                          .out = arena->out};
    probe_resize(&probe, bytes);
    return probe;
}

struct workload arena_workload(const struct arena *arena, enum collective collective,
                               uint64_t bytes) {
    struct probe probe = probe_for(arena, collective, bytes);
    struct workload workload = {collective, probe_bytes(&probe)};
    probe_fini(&probe);
    return workload;
}

void arena_forget_choices(struct arena *arena) {
    while (arena->job_count > 0)
        must_succeed(colld_leave(arena->jobs[--arena->job_count].world));
}

static colld_group *job_forcing(struct arena *arena, enum collective collective,
                                const struct choice *choice) {
    for (size_t i = 0; i < arena->job_count; i++)
        if (choices_agree(&arena->jobs[i].choice, choice))
            return arena->jobs[i].world;
    if (arena->job_count == MAX_JOBS)
        arena_forget_choices(arena);

    char name[JOB_NAME_BYTES];
    char forced[ALGORITHM_TEXT_BYTES];
    snprintf(name, sizeof name, "tune-%016" PRIx64 "-%u", arena->nonce, arena->jobs_made++);
    snprintf(forced, sizeof forced, "%.24s:%.100s", collectives[collective].name,
             choice_describe(collective, choice).text);
    colld_identity identity = {.job = name,
                               .rank = colld_rank(arena->crew.world),
                               .size = colld_size(arena->crew.world),
                               .root = arena->crew.root,
                               .algorithm = forced};
    struct forcing_job *job = &arena->jobs[arena->job_count++];
    job->choice = *choice;
    must_succeed(colld_join(&identity, &job->world));
    return job->world;
}

double arena_time(struct arena *arena, struct workload workload, const struct choice *choice,
                  int calls) {
    colld_group *group = job_forcing(arena, workload.collective, choice);
    struct probe probe = probe_for(arena, workload.collective, workload.bytes);
    double times[MAX_TIMED_CALLS + 1]; /* The clock travels with them. */
    for (int i = 0; i < calls; i++) {
        must_succeed(colld_barrier(arena->crew.world, NULL));
        uint64_t start_ns = now_ns();
        must_succeed(probe_call(&probe, group, NULL));
        times[i] = (double)(now_ns() - start_ns) / NS_PER_US;
    }
    times[calls] = (double)(now_ns() - arena->start_ns) / NS_PER_S;
    crew_combine(&arena->crew, times, calls + 1, COLLD_MAX);
    probe_fini(&probe);
    arena->clock = times[calls];
    return median(times, calls);
}
