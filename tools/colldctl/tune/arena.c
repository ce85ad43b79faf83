#include "tools/colldctl/tune/arena.h"

#include "colld.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/report.h"
#include "tools/colldctl/tune/statistics.h"

#include <string.h>

enum { MAX_JOBS = 64 };

/* A job can force only one choice, so each choice has a job of its own. */
struct forcing_job {
    struct choice choice;
    colld_group *world;
};

struct arena {
    colld_group *world;
    struct group_shape shape;
    uint64_t start_ns;
    double clock;
    float *in;
    float *out;
    struct forcing_job jobs[MAX_JOBS];
    size_t job_count;
    unsigned jobs_made;
};

static void must(colld_status status) {
    if (status != COLLD_OK)
        exit(cli_fail("%s", colld_last_error()));
}

static void *allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(count, item_bytes);
    if (!memory)
        exit(cli_fail("out of memory"));
    return memory;
}

static int address_compare(const void *left, const void *right) {
    return strcmp(left, right);
}

/* Ranks are on one node if they have one daemon. */
static struct group_shape find_shape(colld_group *world) {
    uint32_t ranks = colld_size(world);
    char own[COLLD_ADDRESS_BYTES] = "";
    char(*all)[COLLD_ADDRESS_BYTES] = allocate(ranks, sizeof own);
    must(colld_daemon_address(NULL, own));
    must(colld_allgather(world, own, all, sizeof own, COLLD_BYTE, NULL));

    struct group_shape shape = {.participants[GROUPING_RANKS] = ranks};
    for (uint32_t i = 0; i < ranks; i++)
        shape.participants[GROUPING_RUNS] += i == 0 || strcmp(all[i], all[i - 1]) != 0;
    qsort(all, ranks, sizeof own, address_compare);
    for (uint32_t i = 0, first = 0; i < ranks; i++) {
        if (strcmp(all[i], all[first]) != 0)
            first = i;
        shape.participants[GROUPING_NODES] += i == first;
        shape.ranks_per_node = MAX(shape.ranks_per_node, i - first + 1);
    }
    free(all);
    return shape;
}

struct arena *arena_create(uint64_t max_bytes) {
    struct arena *arena = allocate(1, sizeof *arena);
    unsetenv("COLLD_ALGORITHM");
    must(colld_join(NULL, &arena->world));
    arena->start_ns = now_ns();
    arena->shape = find_shape(arena->world);

    size_t count = MAX(max_bytes / sizeof(float), (size_t)colld_size(arena->world));
    arena->in = allocate(count, sizeof(float));
    arena->out = allocate(count, sizeof(float));
    for (size_t i = 0; i < count; i++) /* So that no call pays for a first touch. */
        arena->in[i] = arena->out[i] = 1;
    return arena;
}

void arena_destroy(struct arena *arena) {
    arena_forget_choices(arena);
    must(colld_leave(arena->world));
    free(arena->in);
    free(arena->out);
    free(arena);
}

bool arena_is_leader(const struct arena *arena) {
    return colld_rank(arena->world) == 0;
}

const struct group_shape *arena_shape(const struct arena *arena) {
    return &arena->shape;
}

double arena_clock(const struct arena *arena) {
    return arena->clock;
}

bool arena_all_agree(struct arena *arena, bool agrees) {
    must(colld_allreduce(arena->world, &agrees, &agrees, 1, COLLD_BOOL, COLLD_LOGICAL_AND, NULL));
    return agrees;
}

static struct table *load_daemon_table(struct error *error) {
    json_t *report = report_fetch(NULL, error);
    struct table *table = report ? table_load(report_text(report, "table"), error) : NULL;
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
    must(colld_bcast(arena->world, &bytes, sizeof bytes, COLLD_BYTE, 0, NULL));
    if (bytes == 0) {
        arena_destroy(arena);
        exit(EXIT_FAILURE);
    }
    char *text = allocate(bytes, 1);
    if (own_text)
        memcpy(text, own_text, bytes);
    must(colld_bcast(arena->world, text, bytes, COLLD_BYTE, 0, NULL));
    if (!table && !(table = table_parse("rank 0's table", text, bytes, &error)))
        exit(cli_fail("%s", error.text));
    free(text);
    return table;
}

/* The bytes that one more element in each block adds to a call's size. */
static uint64_t size_step(const struct arena *arena, enum collective collective) {
    bool per_rank = collective_is_per_rank(&collectives[collective]);
    return sizeof(float) * (per_rank ? colld_size(arena->world) : 1);
}

struct workload arena_workload(const struct arena *arena, enum collective collective,
                               uint64_t bytes) {
    uint64_t step = size_step(arena, collective);
    return (struct workload){collective,
                             collective == COLL_BARRIER ? 0 : MAX(bytes / step, 1) * step};
}

static colld_status call(const struct arena *arena, colld_group *group, struct workload workload) {
    size_t count = workload.bytes / size_step(arena, workload.collective);
    float *in = arena->in;
    float *out = arena->out;
    switch (collectives[workload.collective].family) {
    case FAMILY_BCAST:
        return colld_bcast(group, out, count, COLLD_FLOAT32, 0, NULL);
    case FAMILY_REDUCE:
        return colld_reduce(group, in, out, count, COLLD_FLOAT32, COLLD_SUM, 0, NULL);
    case FAMILY_ALLREDUCE:
        return colld_allreduce(group, in, out, count, COLLD_FLOAT32, COLLD_SUM, NULL);
    case FAMILY_GATHER:
        return colld_gather(group, in, out, count, COLLD_FLOAT32, 0, NULL);
    case FAMILY_SCATTER:
        return colld_scatter(group, in, out, count, COLLD_FLOAT32, 0, NULL);
    case FAMILY_ALLGATHER:
        return colld_allgather(group, in, out, count, COLLD_FLOAT32, NULL);
    case FAMILY_ALLTOALL:
        return colld_alltoall(group, in, out, count, COLLD_FLOAT32, NULL);
    case FAMILY_REDUCE_SCATTER:
        return colld_reduce_scatter_block(group, in, out, count, COLLD_FLOAT32, COLLD_SUM, NULL);
    case FAMILY_SCAN:
        return colld_scan(group, in, out, count, COLLD_FLOAT32, COLLD_SUM, NULL);
    default:
        return colld_barrier(group, NULL);
    }
}

void arena_forget_choices(struct arena *arena) {
    while (arena->job_count > 0)
        must(colld_leave(arena->jobs[--arena->job_count].world));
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
    snprintf(name, sizeof name, "%.100s-tune-%u", getenv("COLLD_JOB"), arena->jobs_made++);
    snprintf(forced, sizeof forced, "%.24s:%.100s", collectives[collective].name,
             choice_describe(collective, choice).text);
    colld_identity identity = {.job = name,
                               .rank = colld_rank(arena->world),
                               .size = colld_size(arena->world),
                               .root = getenv("COLLD_ROOT"),
                               .algorithm = forced};
    struct forcing_job *job = &arena->jobs[arena->job_count++];
    job->choice = *choice;
    must(colld_join(&identity, &job->world));
    return job->world;
}

double arena_time(struct arena *arena, struct workload workload, const struct choice *choice,
                  int calls) {
    colld_group *group = job_forcing(arena, workload.collective, choice);
    double times[MAX_TIMED_CALLS + 1]; /* The clock travels with them. */
    for (int i = 0; i < calls; i++) {
        must(colld_barrier(arena->world, NULL));
        uint64_t start_ns = now_ns();
        must(call(arena, group, workload));
        times[i] = (double)(now_ns() - start_ns) / NS_PER_US;
    }
    times[calls] = (double)(now_ns() - arena->start_ns) / NS_PER_S;
    must(colld_allreduce(arena->world, times, times, calls + 1, COLLD_FLOAT64, COLLD_MAX, NULL));
    arena->clock = times[calls];
    return median(times, calls);
}
