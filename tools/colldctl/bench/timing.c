#include "tools/colldctl/bench/timing.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/measure/statistics.h"

enum { MIN_CALLS = 5, WARM_UP_SHARE = 5 };

struct session {
    const struct crew *crew;
    const struct pattern *pattern;
    enum mode mode;
    colld_request *persistent;
    uint64_t calls;
    int wrong;
};

static colld_status call(const struct session *session) {
    colld_request *request = session->persistent;
    if (session->mode == MODE_BLOCKING)
        return probe_call(session->pattern->probe, session->crew->world, NULL);
    must_succeed(request ? colld_start(request)
                         : probe_call(session->pattern->probe, session->crew->world, &request));
    return colld_wait(request);
}

/* The barriers keep one rank's filling and checking out of another's time. */
static double time_call_us(struct session *session) {
    pattern_prepare(session->pattern, session->calls);
    must_succeed(colld_barrier(session->crew->world, NULL));
    uint64_t start_ns = now_ns();
    must_succeed(call(session));
    uint64_t elapsed_ns = now_ns() - start_ns;
    must_succeed(colld_barrier(session->crew->world, NULL));
    session->wrong += !pattern_is_right(session->pattern, session->calls++);
    return (double)MAX(elapsed_ns, 1) / NS_PER_US;
}

/* Runs ever longer batches, and returns how many calls the time has room for. */
static int warm_up(struct session *session, const struct settings *settings) {
    for (int batch = 1;; batch *= 2) {
        uint64_t start_ns = now_ns();
        for (int i = 0; i < batch; i++)
            time_call_us(session);
        double seconds = (double)(now_ns() - start_ns) / NS_PER_S;
        crew_combine(session->crew, &seconds, 1, COLLD_MAX);
        int calls = (int)MIN(settings->seconds / seconds * batch, MAX_BENCH_CALLS);
        calls = settings->calls > 0 ? settings->calls : MAX(calls, MIN_CALLS);
        if (batch > 1 && 2 * batch * WARM_UP_SHARE >= calls)
            return calls;
    }
}

static double bus_factor(const struct probe *probe) {
    double others = (probe->ranks - 1.0) / probe->ranks;
    if (probe->collective == COLL_ALLREDUCE)
        return 2 * others;
    return collective_is_per_rank(&collectives[probe->collective]) ? others : 1;
}

static void summarize(struct timing *timing, const struct crew *crew, double *times) {
    double mean = 0;
    for (int i = 0; i < timing->calls; i++)
        mean += times[i] / timing->calls;
    double sums[] = {mean, timing->wrong};
    double extremes[] = {mean, -mean};
    crew_combine(crew, sums, ARRAY_LEN(sums), COLLD_SUM);
    crew_combine(crew, extremes, ARRAY_LEN(extremes), COLLD_MAX);
    crew_combine(crew, times, timing->calls, COLLD_MAX);
    timing->average_us = sums[0] / colld_size(crew->world);
    timing->wrong = (int)MIN(sums[1], INT_MAX);
    timing->max_us = extremes[0];
    timing->min_us = -extremes[1];
    timing->median_us = quantile(times, timing->calls, 0.5);
    timing->p99_us = quantile(times, timing->calls, 0.99);
}

struct timing timing_take(const struct crew *crew, const struct settings *settings,
                          const struct pattern *pattern) {
    const struct probe *probe = pattern->probe;
    struct session session = {.crew = crew, .pattern = pattern, .mode = settings->mode};
    if (settings->mode == MODE_PERSISTENT)
        must_succeed(probe_call(probe, colld_persistent(crew->world), &session.persistent));

    struct timing timing = {.collective = probe->collective,
                            .bytes = probe_bytes(probe),
                            .count = probe->count,
                            .calls = warm_up(&session, settings),
                            .bus_bytes = (double)probe_bytes(probe) * bus_factor(probe)};
    double *times = must_allocate(timing.calls, sizeof *times);
    for (int i = 0; i < timing.calls; i++)
        times[i] = time_call_us(&session);
    timing.wrong = session.wrong;
    summarize(&timing, crew, times);
    free(times);
    if (session.persistent)
        must_succeed(colld_request_free(session.persistent));
    return timing;
}
