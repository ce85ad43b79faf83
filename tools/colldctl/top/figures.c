#include "tools/colldctl/top/figures.h"

#include "tools/colldctl/excerpts.h"
#include "tools/colldctl/json_values.h"
#include "tools/colldctl/top/sample.h"

#include <stdlib.h>
#include <string.h>

static void add_to(json_t *object, const char *field, double amount) {
    json_object_set_new(object, field, json_real(real_field(object, field) + amount));
}

/* Each node gets its own totals, since it may be missing from one report or the other. */
static void add_totals(const struct rank_excerpt *excerpt, void *job) {
    const struct excerpt *head = excerpt->head;
    json_t *node = json_array_get(json_object_get(job, "nodes"), excerpt->node_index);
    double waited = (double)head->waited_ns / NS_PER_S;
    add_to(node, "ranks", 1);
    add_to(node, "calls", (double)head->calls);
    add_to(node, "data", (double)head->bytes);
    json_object_set_new(node, "taken", json_real((double)head->taken_ns / NS_PER_S));
    if (waited > real_field(job, "waiting_seconds"))
        json_object_set_new(job, "waiting_seconds", json_real(waited));
}

static const json_t *find_job(const json_t *report, const char *id) {
    const json_t *jobs = json_object_get(report, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (strcmp(text_field(json_array_get(jobs, i), "id"), id) == 0)
            return json_array_get(jobs, i);
    return NULL;
}

static double growth(const json_t *now, const json_t *before, const char *field) {
    return MAX(real_field(now, field) - real_field(before, field), 0.0);
}

static void add_rates(json_t *job, const json_t *before) {
    const json_t *nodes = json_object_get(job, "nodes");
    double calls = 0;
    double bytes = 0;
    double ranks = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *now = json_array_get(nodes, i);
        const json_t *then = json_array_get(json_object_get(before, "nodes"), i);
        double seconds = growth(now, then, "taken");
        if (real_field(then, "ranks") == 0 || seconds == 0)
            continue;
        calls += growth(now, then, "calls") / seconds;
        bytes += growth(now, then, "data") / seconds;
        ranks += real_field(now, "ranks");
    }
    if (ranks > 0)
        json_object_update_new(job, json_pack("{sf sf}", "calls_per_second", calls / ranks,
                                              "bytes_per_second", bytes));
}

void figures_add(json_t *report, const struct report_data *data, const json_t *previous) {
    json_t *jobs = json_object_get(report, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        json_object_set_new(job, "waiting_seconds", json_real(0));
        excerpts_visit(job, data, add_totals, job);
        add_rates(job, find_job(previous, text_field(job, "id")));
        sample_describe(job, data);
    }
}

void figures_tidy(json_t *report) {
    static const char *const fields[] = {"offset", "bytes", "ranks", "calls", "data", "taken"};
    json_t *jobs = json_object_get(report, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *nodes = json_object_get(json_array_get(jobs, i), "nodes");
        for (size_t node = 0; node < json_array_size(nodes); node++)
            for (size_t field = 0; field < ARRAY_LEN(fields); field++)
                json_object_del(json_array_get(nodes, node), fields[field]);
    }
}
