#include "daemon/metrics.h"

#include "daemon/inspect/vigil.h"
#include "daemon/job.h"
#include "daemon/lane/lanes.h"
#include "daemon/net/guard.h"
#include "daemon/service.h"
#include "daemon/setup.h"
#include "daemon/usage.h"

struct census {
    uint64_t running_jobs;
    uint64_t failed_jobs;
    uint64_t joining_ranks;
    uint64_t running_ranks;
    uint64_t groups;
    uint64_t peers;
};

static void count_job(const struct job *job, void *context) {
    struct census *census = context;
    census->running_jobs += job->failure.status == COLLD_OK;
    census->failed_jobs += job->failure.status != COLLD_OK;
    census->groups += job->group_count;
}

static void count_client(const struct client *client, void *context) {
    struct census *census = context;
    census->joining_ranks += client->state == CLIENT_JOINING || client->state == CLIENT_STARTING;
    census->running_ranks += client->state == CLIENT_RUNNING;
}

static void count_peer(const struct node_info *node, void *census) {
    (void)node;
    ((struct census *)census)->peers++;
}

static void declare(struct evbuffer *page, const char *type, const char *name, const char *help) {
    evbuffer_add_printf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Prometheus holds every value as a double. */
static void single(struct evbuffer *page, const char *type, const char *name, const char *help,
                   double value) {
    declare(page, type, name, help);
    evbuffer_add_printf(page, "%s %.16g\n", name, value);
}

static void counter(struct evbuffer *page, const char *name, const char *help, uint64_t value) {
    single(page, "counter", name, help, (double)value);
}

static void gauge(struct evbuffer *page, const char *name, const char *help, uint64_t value) {
    single(page, "gauge", name, help, (double)value);
}

static void in_state(struct evbuffer *page, const char *name, const char *state, uint64_t value) {
    evbuffer_add_printf(page, "%s{state=\"%s\"} %llu\n", name, state, (unsigned long long)value);
}

static void write_daemon(struct evbuffer *page) {
    const struct card *card = &service.card;
    declare(page, "gauge", "colld_build_info", "Always 1. Its labels are the versions.");
    evbuffer_add_printf(page, "colld_build_info{version=\"%s\",protocol=\"%d\",ucx=\"%u.%u\"} 1\n",
                        COLLD_VERSION, PROTOCOL_VERSION, card->ucx_major, card->ucx_minor);
    gauge(page, "colld_workers", "Threads that move data.", card->lane_count);
    gauge(page, "colld_draining", "1 while new jobs are refused.", service.draining);
    counter(page, "colld_table_reloads_total", "Times that the table was replaced.",
            service.table_version);

    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    single(page, "counter", "process_cpu_seconds_total", "CPU time that the daemon has used.",
           (double)cpu.tv_sec + (double)cpu.tv_nsec / NS_PER_S);
    single(page, "gauge", "process_start_time_seconds", "When the daemon started, since 1970.",
           setup_time());
}

static void write_jobs(struct evbuffer *page, const struct census *census) {
    struct job_counts jobs = jobs_counts();
    declare(page, "gauge", "colld_jobs", "Jobs on this node now.");
    in_state(page, "colld_jobs", "running", census->running_jobs);
    in_state(page, "colld_jobs", "failed", census->failed_jobs);
    declare(page, "gauge", "colld_ranks", "Ranks on this node now.");
    in_state(page, "colld_ranks", "joining", census->joining_ranks);
    in_state(page, "colld_ranks", "running", census->running_ranks);
    gauge(page, "colld_groups", "Groups on this node now.", census->groups);
    single(page, "gauge", "colld_longest_wait_seconds", "The longest present wait of a rank here.",
           (double)vigil_longest_wait_ns() / NS_PER_S);
    counter(page, "colld_jobs_started_total", "Jobs that have started here.", jobs.started);
    counter(page, "colld_jobs_failed_total", "Jobs that have met a fault here.", jobs.failed);
}

static void write_network(struct evbuffer *page, const struct census *census) {
    struct traffic traffic = lanes_traffic(0);
    gauge(page, "colld_peers", "Other daemons that are connected now.", census->peers);
    counter(page, "colld_network_sent_bytes_total", "Data sent to other daemons.",
            traffic.bytes_sent);
    counter(page, "colld_network_received_bytes_total", "Data received from other daemons.",
            traffic.bytes_received);
    counter(page, "colld_network_sent_messages_total", "Messages sent to other daemons.",
            traffic.messages_sent);
    counter(page, "colld_network_received_messages_total", "Messages received from other daemons.",
            traffic.messages_received);
    counter(page, "colld_connections_refused_total", "Strangers turned away from any port.",
            guard_refusals() + links_refusals());
}

/* The labels are names from the catalogue, which need no escaping. */
static void write_usage(struct evbuffer *page, const json_t *rows, const char *field,
                        const char *name, const char *help) {
    declare(page, "counter", name, help);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        evbuffer_add_printf(page, "%s{collective=\"%s\",algorithm=\"%s\",level=\"%s\"} %llu\n",
                            name, json_string_value(json_object_get(row, "collective")),
                            json_string_value(json_object_get(row, "algorithm")),
                            json_string_value(json_object_get(row, "level")),
                            (unsigned long long)json_integer_value(json_object_get(row, field)));
    }
}

void metrics_write(struct evbuffer *page) {
    struct census census = {0};
    jobs_visit(count_job, &census);
    clients_visit(count_client, &census);
    links_visit_peers(count_peer, &census);

    write_daemon(page);
    write_jobs(page, &census);
    write_network(page, &census);
    json_t *rows = usage_report();
    write_usage(page, rows, "calls", "colld_calls_total", "Collective calls.");
    write_usage(page, rows, "bytes", "colld_call_bytes_total", "The sizes of those calls.");
    json_decref(rows);
}
