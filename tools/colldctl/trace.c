/* colldctl trace: a job's recent calls, in the Trace Event format that Perfetto opens. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/excerpts.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const char help[] =
    "Usage: colldctl trace [OPTIONS] [JOB]\n"
    "Saves the last 1,023 calls of each rank of a job, from all its nodes, as a file for "
    "Perfetto.\n"
    "The job may be running, or have failed within the last hour. JOB is a name or an id, and can\n"
    "be left out if you have only one.\n\n"
    "  -o, --output FILE   Where to write it (colld-ID.json)\n"
    "  --json              Write it to stdout instead\n"
    "  --timeout SECONDS   How long to wait at most, whichever daemons are silent (5)\n\n"
    "Example: colldctl trace -o train.json train\n";

struct trace {
    FILE *file;
    uint64_t origin_ns; /* When the first call began, by this node's clock. */
    size_t events;
    size_t calls;
    size_t ranks;
    json_int_t tracks;
};

static uint64_t by_own_clock(const struct rank_excerpt *excerpt, uint64_t wall_ns) {
    return wall_ns - (uint64_t)integer_field(excerpt->node, "clock_lead_ns");
}

static void find_origin(const struct rank_excerpt *excerpt, void *context) {
    struct trace *trace = context;
    for (uint64_t i = 0; i < excerpt->head->records; i++)
        trace->origin_ns = MIN(trace->origin_ns, by_own_clock(excerpt, excerpt->records[i].began));
}

static void write_event(struct trace *trace, json_t *event) {
    fputs(trace->events++ > 0 ? ",\n" : "\n", trace->file);
    json_dumpf(event, trace->file, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static void name_row(struct trace *trace, const char *kind, size_t node, json_int_t track,
                     json_t *name) {
    write_event(trace, json_pack("{ss ss sI sI s{so}}", "ph", "M", "name", kind, "pid",
                                 (json_int_t)node + 1, "tid", track, "args", "name", name));
}

static json_t *describe_call(const struct journal_record *record) {
    uint64_t number = record->number + 1;
    const char *outcome = record->flags & RECORD_FAILED ? "failed" : "done";
    json_t *details =
        json_pack("{so sI ss ss*}", "group", json_sprintf("%016" PRIx64, record->group), "bytes",
                  (json_int_t)record->bytes, "outcome", record->ended ? outcome : "unfinished",
                  "algorithm", record_algorithm(record));
    if (call_is_message(record->call))
        json_object_update_new(
            details, json_pack("{sI si}", "tag",
                               tag_is_any(record->number) ? -1 : (json_int_t)record->number, "peer",
                               (int)record->peer));
    else
        json_object_update_new(details,
                               json_pack("{sI sb}", "number", (json_int_t)number, "last_on_node",
                                         record->flags & RECORD_CAME_LAST));
    return details;
}

/* Calls on one track must not overlap, so nonblocking ones may need several for a rank. */
static void write_rank(const struct rank_excerpt *excerpt, void *context) {
    struct trace *trace = context;
    const struct excerpt *head = excerpt->head;
    uint64_t busy_until_ns[JOURNAL_RECORDS] = {0};
    json_int_t tracks = 0;
    for (uint64_t i = 0; i < head->records; i++) {
        const struct journal_record *record = &excerpt->records[i];
        uint64_t ended_ns = MAX(record->ended ? record->ended : head->taken_ns, record->began);
        json_int_t track = 0;
        while (track < tracks && busy_until_ns[track] > record->began)
            track++;
        busy_until_ns[track] = ended_ns;
        if (track == tracks)
            name_row(trace, "thread_name", excerpt->node_index, trace->tracks + tracks++,
                     json_sprintf("rank %u (pid %d)%s", head->rank, head->pid,
                                  track > 0 ? ", overlapping" : ""));
        uint64_t began_ns = by_own_clock(excerpt, record->began) - trace->origin_ns;
        write_event(trace,
                    json_pack("{ss ss sI sI sf sf so}", "ph", "X", "name", call_name(record->call),
                              "pid", (json_int_t)excerpt->node_index + 1, "tid",
                              trace->tracks + track, "ts", (double)began_ns / NS_PER_US, "dur",
                              (double)(ended_ns - record->began) / NS_PER_US, "args",
                              describe_call(record)));
    }
    trace->tracks += tracks;
    trace->calls += head->records;
    trace->ranks++;
}

static void write_trace(struct trace *trace, json_t *job, const struct report_data *data) {
    json_t *nodes = json_object_get(job, "nodes");
    /* Viewers take a track that has the number of a node for that node's main thread. */
    trace->tracks = (json_int_t)json_array_size(nodes) + 1;
    trace->origin_ns = UINT64_MAX;
    excerpts_visit(job, data, find_origin, trace);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", trace->file);
    for (size_t i = 0; i < json_array_size(nodes); i++)
        name_row(trace, "process_name", i, 0,
                 json_string(text_field(json_array_get(nodes, i), "host")));
    excerpts_visit(job, data, write_rank, trace);

    for (size_t i = 0; i < json_array_size(nodes); i++) {
        json_object_del(json_array_get(nodes, i), "offset");
        json_object_del(json_array_get(nodes, i), "bytes");
    }
    if (trace->calls > 0)
        json_object_set_new(job, "origin_ns", json_integer((json_int_t)trace->origin_ns));
    fputs("\n],\"metadata\":", trace->file);
    json_dumpf(job, trace->file, JSON_COMPACT | JSON_ENSURE_ASCII);
    fputs("}\n", trace->file);
}

static void warn_of_missing_nodes(const json_t *job) {
    const json_t *nodes = json_object_get(job, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (strcmp(text_field(node, "response"), "given") != 0)
            cli_fail("the ranks on %s are left out: its daemon %s", text_field(node, "host"),
                     report_silence(node) ? report_silence(node) : "has nothing of the job");
    }
}

static int save(json_t *job, const struct report_data *data, const char *path) {
    char default_path[64];
    snprintf(default_path, sizeof default_path, "colld-%.16s.json", text_field(job, "id"));
    path = path ? path : default_path;
    struct trace trace = {.file = fopen(path, "we")};
    if (!trace.file)
        return cli_fail("cannot write %s (%s)", path, strerror(errno));
    write_trace(&trace, job, data);
    bool failed = ferror(trace.file);
    if (fclose(trace.file) != 0 || failed)
        return cli_fail("cannot write %s (%s)", path, strerror(errno));
    cli_print_line(stdout,
                   "Wrote %zu calls of %zu ranks to %s. Open it at https://ui.perfetto.dev.",
                   trace.calls, trace.ranks, path);
    return EXIT_SUCCESS;
}

int command_trace(int argc, char **argv) {
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {0}};
    struct inquiry inquiry = {ATTACH_TRACE, .timeout_ms = 5000};
    const char *path = NULL;
    bool to_stdout = false;
    for (int option; (option = cli_next_option(argc, argv, "o:", options, help)) != -1;) {
        to_stdout |= option == 'j';
        if (option == 'o')
            path = optarg;
        else if (option == 't')
            inquiry.timeout_ms = report_parse_timeout(optarg);
    }
    if (path && to_stdout)
        return cli_usage_error("give --output or --json, not both");
    inquiry.job = cli_optional_operand(argc, argv);

    struct error error;
    struct report_data data;
    json_t *report = report_inquire(inquiry, &data, &error);
    if (!report)
        return cli_fail("%s", error.text);
    json_t *job = json_array_get(json_object_get(report, "jobs"), 0);
    warn_of_missing_nodes(job);
    int status = EXIT_SUCCESS;
    if (to_stdout)
        write_trace(&(struct trace){.file = stdout}, job, &data);
    else
        status = save(job, &data, path);
    json_decref(report);
    free(data.bytes);
    return status;
}
