#include "daemon/status.h"

#include "daemon/base/alloc.h"
#include "daemon/group.h"
#include "daemon/lane/lanes.h"
#include "daemon/net/guard.h"
#include "daemon/service.h"
#include "daemon/usage.h"
#include "proto/memfd.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct survey {
    uid_t reader;
    json_t *jobs;
    json_t *joining; /* The same objects, by owner and name. */
    json_t *hidden;  /* A set of the jobs of other users. */
    struct usage *usage;
};

/* Users choose these, and JSON takes only UTF-8. */
static json_t *printable(const char *text) {
    char copy[ERROR_TEXT_BYTES];
    snprintf(copy, sizeof copy, "%s", text);
    text_make_printable(copy, sizeof copy);
    return json_string(copy);
}

static bool may_see(const struct survey *survey, uid_t owner) {
    return service_is_administrator(survey->reader) || survey->reader == owner;
}

static json_t *describe_job(const struct attach_join *join, uid_t owner, uint32_t nodes,
                            uint32_t groups, const char *state) {
    return json_pack("{so sI sI sI sI ss s[]}", "name", printable(join->job), "uid",
                     (json_int_t)owner, "size", (json_int_t)join->size, "nodes", (json_int_t)nodes,
                     "groups", (json_int_t)groups, "state", state, "ranks");
}

static void add_rank(json_t *job, const struct client *client, uint64_t operations) {
    json_array_append_new(json_object_get(job, "ranks"),
                          json_pack("{sI sI sI}", "rank", (json_int_t)client->join.rank, "pid",
                                    (json_int_t)client->pid, "operations", (json_int_t)operations));
}

static uint64_t operations_of(const struct job *job, uint32_t local_rank) {
    uint64_t operations = 0;
    const struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        if (group->members[local_rank] != NO_RANK)
            operations += group->share->board.head->members[group->members[local_rank]].done;
    return operations;
}

static void visit_job(const struct job *job, void *context) {
    struct survey *survey = context;
    const struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        usage_add(survey->usage, group->share);
    if (!may_see(survey, job->uid)) {
        json_object_setn_new_nocheck(survey->hidden, (const char *)&job->id, sizeof job->id,
                                     json_null());
        return;
    }

    const char *state = job->started ? "running" : "joining";
    bool failed = job->failure.status != COLLD_OK;
    json_t *entry = describe_job(&job->join, job->uid, job->share->node_count, job->group_count,
                                 failed ? "failed" : state);
    if (failed)
        json_object_set_new(entry, "error", printable(job->failure.text));
    for (uint32_t i = 0; i < job->share->local_ranks; i++)
        if (job->clients[i])
            add_rank(entry, job->clients[i], operations_of(job, i));
    json_array_append_new(survey->jobs, entry);
}

/* Until the root has all the ranks, a node knows a job only by those that wait. */
static void visit_client(const struct client *client, void *context) {
    struct survey *survey = context;
    if (client->state != CLIENT_JOINING)
        return;
    char key[JOB_NAME_BYTES + 16];
    snprintf(key, sizeof key, "%u %s", client->uid, client->join.job);
    if (!may_see(survey, client->uid)) {
        json_object_set_new_nocheck(survey->hidden, key, json_null());
        return;
    }
    json_t *entry = json_object_get(survey->joining, key);
    if (!entry) {
        entry = describe_job(&client->join, client->uid, 0, 0, "joining");
        json_object_set_nocheck(survey->joining, key, entry);
        json_array_append_new(survey->jobs, entry);
    }
    add_rank(entry, client, 0);
}

static json_t *with_traffic(json_t *object, uint64_t peer_id) {
    struct traffic traffic = lanes_traffic(peer_id);
    json_object_update_new(object,
                           json_pack("{sI sI sI sI}", "bytes_sent", (json_int_t)traffic.bytes_sent,
                                     "bytes_received", (json_int_t)traffic.bytes_received,
                                     "messages_sent", (json_int_t)traffic.messages_sent,
                                     "messages_received", (json_int_t)traffic.messages_received));
    return object;
}

static void visit_peer(const struct node_info *node, void *peers) {
    json_t *peer =
        json_pack("{ss ss}", "host", node->host, "address", endpoint_describe(node->control).text);
    json_array_append_new(peers, with_traffic(peer, node->id));
}

static json_t *describe_counters(void) {
    struct job_counts jobs = jobs_counts();
    json_int_t refused = (json_int_t)guard_refusals() + (json_int_t)links_refusals();
    return with_traffic(json_pack("{sI sI sI}", "jobs_started", (json_int_t)jobs.started,
                                  "jobs_failed", (json_int_t)jobs.failed, "connections_refused",
                                  refused),
                        0);
}

int status_report(uid_t reader) {
    struct survey survey = {reader, json_array(), json_object(), json_object(), usage_create()};
    json_t *peers = json_array();
    jobs_visit(visit_job, &survey);
    clients_visit(visit_client, &survey);
    links_visit_peers(visit_peer, peers);

    const struct card *card = &service.card;
    json_t *report = json_pack("{ss ss si ss ss si so sI so so so so}", "version", COLLD_VERSION,
                               "host", card->node.host, "pid", (int)getpid(), "address",
                               service.has_key ? endpoint_describe(card->node.control).text : "",
                               "transport", service.transport, "lanes", (int)card->lane_count,
                               "table", printable(table_name(service.table)), "other_users_jobs",
                               (json_int_t)json_object_size(survey.hidden), "jobs", survey.jobs,
                               "peers", peers, "counters", describe_counters(), "algorithms",
                               usage_report_and_destroy(survey.usage));
    char *text = must(json_dumps(report, JSON_COMPACT));
    int fd = memfd_from_bytes("colld-status", text, strlen(text));
    free(text);
    json_decref(report);
    json_decref(survey.joining);
    json_decref(survey.hidden);
    return fd;
}
