#include "daemon/inspect/docket.h"

#include "daemon/inspect/remains.h"
#include "daemon/muster.h"
#include "daemon/service.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct search {
    struct docket *docket;
    const struct inquiry *inquiry;
};

struct id_text {
    char text[17];
};

static struct id_text describe_id(uint64_t id) {
    struct id_text described;
    snprintf(described.text, sizeof described.text, "%016" PRIx64, id);
    return described;
}

json_t *json_id(uint64_t id) {
    return json_string(describe_id(id).text);
}

static uint64_t join_id(uint32_t uid, const struct attach_join *join) {
    uint64_t id = hash_step(0, uid);
    for (const char *letter = join->job; *letter; letter++)
        id = hash_step(id, (uint8_t)*letter);
    return id;
}

static void consider(const struct search *search, struct matter matter) {
    struct docket *docket = search->docket;
    const char *wanted = search->inquiry->wish.job;
    if (!asker_may_see(search->inquiry->asker, matter.uid) ||
        (*wanted && strcmp(wanted, matter.join->job) != 0 &&
         strcmp(wanted, describe_id(matter.id).text) != 0))
        return;
    for (struct matter *known = docket->matters; known < docket->matters + docket->count; known++) {
        if (known->id == matter.id) {
            known->since_ns = MIN(known->since_ns, matter.since_ns);
            return;
        }
    }
    if (docket->count == MAX_MATTERS)
        docket->has_more = true;
    else
        docket->matters[docket->count++] = matter;
}

struct matter matter_of_job(const struct job *job) {
    return (struct matter){STAGE_LIVE,   job->id,       job->uid,          &job->join,
                           job,          &job->failure, job->share->nodes, job->share->node_count,
                           job->since_ns};
}

struct matter matter_of_join(uint32_t uid, const struct attach_join *join, uint64_t since_ns) {
    return (struct matter){STAGE_JOINING, join_id(uid, join), uid, join, .since_ns = since_ns};
}

static void consider_job(const struct job *job, void *search) {
    consider(search, matter_of_job(job));
}

static void consider_join(uint32_t uid, const struct attach_join *join, uint64_t since_ns,
                          void *search) {
    consider(search, matter_of_join(uid, join, since_ns));
}

static void consider_remains(const struct remains *remains, void *search) {
    consider(search, (struct matter){STAGE_ENDED, remains->id, remains->uid, &remains->join,
                                     .failure = &remains->failure, .nodes = remains->nodes,
                                     .node_count = remains->node_count});
}

void docket_fill(struct docket *docket, struct inquiry *inquiry, unsigned stages) {
    struct search search = {docket, inquiry};
    docket->count = 0;
    docket->has_more = false;
    if (stages & STAGE_LIVE)
        jobs_visit(consider_job, &search);
    if (stages & STAGE_JOINING)
        joins_visit(consider_join, &search);
    if (stages & STAGE_ENDED)
        remains_visit(consider_remains, &search);
    json_object_set_new(inquiry->report, "host", json_string(service.card.node.host));
    json_object_set_new(inquiry->report, "jobs", json_array());
    json_object_set_new(inquiry->report, "more_jobs", json_boolean(docket->has_more));
    if (docket->count == 0 && *inquiry->wish.job)
        error_set(&inquiry->failure, COLLD_ERR_INVALID,
                  "%s has no job \"%s\"%s; ask on one of the job's nodes, where colldctl status "
                  "lists it",
                  service.card.node.host, inquiry->wish.job,
                  inquiry->asker == ADMINISTRATOR ? "" : " of yours");
}

const struct matter *docket_pick(const struct docket *docket, struct inquiry *inquiry) {
    const struct matter *first = docket->matters;
    if (docket->count == 1 || (docket->count > 1 && first[1].stage == STAGE_ENDED))
        return first;
    if (docket->count > 1)
        error_set(&inquiry->failure, COLLD_ERR_INVALID,
                  "%s has several such jobs; give the name or the id that colldctl status shows",
                  service.card.node.host);
    else if (inquiry->failure.status == COLLD_OK)
        error_set(&inquiry->failure, COLLD_ERR_INVALID, "%s has no job%s", service.card.node.host,
                  inquiry->asker == ADMINISTRATOR ? "" : " of yours");
    return NULL;
}

static struct node_info root_of(const struct matter *matter) {
    struct node_info root = {.control = {matter->join->root_address, matter->join->root_port}};
    if (muster_find(matter->uid, matter->join->job))
        return service.card.node;
    snprintf(root.host, sizeof root.host, "%s", endpoint_describe(root.control).text);
    return root;
}

struct canvass *matter_canvass(const struct matter *matter, uint32_t asker, void *owner) {
    struct canvass *canvass;
    if (matter->stage == STAGE_JOINING) {
        struct node_info root = root_of(matter);
        canvass = canvass_create(asker, &root, 1, owner);
    } else {
        canvass = canvass_create(asker, matter->nodes, matter->node_count, owner);
        canvass->question.job = matter->id;
    }
    canvass->question.owner = matter->uid;
    snprintf(canvass->question.name, sizeof canvass->question.name, "%s", matter->join->job);
    return canvass;
}

json_t *matter_describe(const struct matter *matter) {
    bool failed = matter->failure && matter->failure->status != COLLD_OK;
    const char *state = matter->job && matter->job->started ? "running" : "joining";
    return json_pack("{so so sI sI ss so*}", "name", json_printable(matter->join->job), "id",
                     json_id(matter->id), "uid", (json_int_t)matter->uid, "size",
                     (json_int_t)matter->join->size, "state", failed ? "failed" : state, "error",
                     failed ? json_printable(matter->failure->text) : NULL);
}

json_t *matter_add_to_report(const struct matter *matter, struct inquiry *inquiry) {
    json_t *entry = matter_describe(matter);
    json_array_append_new(json_object_get(inquiry->report, "jobs"), entry);
    return entry;
}

json_t *witness_describe(const struct witness *witness) {
    return json_pack("{so ss}", "host", json_printable(witness->node.host), "response",
                     response_name(witness->response));
}
