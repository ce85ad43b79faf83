#include "daemon/status.h"

#include "daemon/base/alloc.h"
#include "daemon/drain.h"
#include "daemon/group.h"
#include "daemon/inspect/docket.h"
#include "daemon/lane/lanes.h"
#include "daemon/net/guard.h"
#include "daemon/service.h"
#include "daemon/setup.h"
#include "daemon/usage.h"

#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

enum { DIGEST_BYTES_SHOWN = 4 };

struct survey {
    uint32_t asker;
    json_t *jobs;
    json_t *joining; /* The same objects, by owner and name. */
    json_t *hidden;  /* A set of the jobs of other users. */
};

static json_t *describe_job(const struct matter *matter) {
    json_t *entry = matter_describe(matter);
    json_int_t groups = matter->job ? matter->job->group_count : 0;
    json_object_update_new(entry, json_pack("{sI sI s[]}", "nodes", (json_int_t)matter->node_count,
                                            "groups", groups, "ranks"));
    return entry;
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
    if (!asker_may_see(survey->asker, job->uid)) {
        json_object_setn_new_nocheck(survey->hidden, (const char *)&job->id, sizeof job->id,
                                     json_null());
        return;
    }

    struct matter matter = matter_of_job(job);
    json_t *entry = describe_job(&matter);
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
    if (!asker_may_see(survey->asker, client->uid)) {
        json_object_set_new_nocheck(survey->hidden, key, json_null());
        return;
    }
    json_t *entry = json_object_get(survey->joining, key);
    if (!entry) {
        struct matter matter = matter_of_join(client->uid, &client->join, client->since_ns);
        entry = describe_job(&matter);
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

/* Daemons may give one name to different tables. */
static json_t *describe_table_digest(void) {
    size_t bytes;
    const char *text = table_text(service.table, &bytes);
    uint8_t digest[crypto_generichash_BYTES_MIN];
    char hex[2 * DIGEST_BYTES_SHOWN + 1];
    crypto_generichash(digest, sizeof digest, (const uint8_t *)text, bytes, NULL, 0);
    return json_string(sodium_bin2hex(hex, sizeof hex, digest, DIGEST_BYTES_SHOWN));
}

json_t *status_describe_daemon(void) {
    const struct card *card = &service.card;
    return json_pack("{ss ss si ss ss si so so sI sb sb so}", "version", COLLD_VERSION, "host",
                     card->node.host, "pid", (int)getpid(), "address",
                     service.has_key ? endpoint_describe(card->node.control).text : "", "transport",
                     service.transport, "lanes", (int)card->lane_count, "table",
                     json_printable(table_name(service.table)), "table_digest",
                     describe_table_digest(), "job_count", (json_int_t)jobs_counts().live,
                     "draining", service.draining, "idle", drain_is_idle(), "setup",
                     setup_report());
}

void status_pursue(struct inquiry *inquiry) {
    struct survey survey = {inquiry->asker, json_array(), json_object(), json_object()};
    json_t *peers = json_array();
    jobs_visit(visit_job, &survey);
    clients_visit(visit_client, &survey);
    links_visit_peers(visit_peer, peers);

    json_object_update_new(inquiry->report, status_describe_daemon());
    json_object_update_new(inquiry->report,
                           json_pack("{sI so so so so}", "other_users_jobs",
                                     (json_int_t)json_object_size(survey.hidden), "jobs",
                                     survey.jobs, "peers", peers, "counters", describe_counters(),
                                     "algorithms", usage_report()));
    json_decref(survey.joining);
    json_decref(survey.hidden);
}
