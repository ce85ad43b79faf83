#include "daemon/inspect/abort.h"

#include "daemon/base/alloc.h"
#include "daemon/council.h"
#include "daemon/inspect/docket.h"
#include "daemon/service.h"

struct order {
    struct inquiry *inquiry;
    struct canvass *canvass;
    json_t *nodes;
};

void abort_here(struct job *job, const struct error *why) {
    if (job->abortion.status != COLLD_OK)
        return;
    job->abortion = *why;
    job_note_failure(job, why);
    struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        group_fail_everywhere(group, 0, why);
    councils_dismiss_ranks(job, why);
}

static void on_answers(void *owner) {
    struct order *order = owner;
    for (uint32_t node = 0; node < order->canvass->count; node++)
        json_array_append_new(order->nodes, witness_describe(&order->canvass->witnesses[node]));
    canvass_destroy(order->canvass);
    inquiry_release(order->inquiry);
    free(order);
}

void abort_pursue(struct inquiry *inquiry) {
    struct docket docket;
    if (!*inquiry->wish.job) {
        error_set(&inquiry->failure, COLLD_ERR_INVALID, "name the job to abort");
        return;
    }
    docket_fill(&docket, inquiry, STAGE_LIVE | STAGE_JOINING);
    const struct matter *matter = docket_pick(&docket, inquiry);
    if (!matter)
        return;

    const char *reason = inquiry->wish.reason;
    struct error why;
    error_set(&why, COLLD_ERR_ABORTED,
              "user %u on %s has aborted the job with colldctl (%s); end this rank", inquiry->uid,
              service.card.node.host, *reason ? reason : "no reason given");
    struct order *order = must_allocate(1, sizeof *order);
    *order = (struct order){inquiry, matter_canvass(matter, inquiry->asker, order), json_array()};
    json_object_set_new(matter_add_to_report(matter, inquiry), "nodes", order->nodes);
    order->canvass->question.topic = TOPIC_ABORT;
    inquiry_hold(inquiry);
    canvass_ask(order->canvass, &why, sizeof why, inquiry->patience_ns, on_answers);
}
