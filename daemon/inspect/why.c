#include "daemon/inspect/why.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/docket.h"
#include "daemon/inspect/finding.h"

#include <string.h>

enum { WAITS_REPORTED = 32 };
#define LOG_PATIENCE_NS (2 * NS_PER_S)

struct probe {
    struct inquiry *inquiry; /* NULL if it is for the log, about: */
    uint32_t logged_rank;
    json_t *entry;
    struct canvass *canvass;
    struct picture *picture; /* NULL for a job that has not started. */
    uint64_t since_ns;
    uint64_t round_ns;
};

static void add_finding(const struct probe *probe, json_t *finding) {
    json_array_append_new(json_object_get(probe->entry, "waits"), finding);
}

static bool is_unheard(const struct witness *witness) {
    return witness->response != RESPONSE_GIVEN && witness->response != RESPONSE_NO_JOB;
}

static void finish(struct probe *probe) {
    const struct canvass *canvass = probe->canvass;
    for (uint32_t node = 0; node < canvass->count; node++)
        if (is_unheard(&canvass->witnesses[node]))
            json_array_append_new(json_object_get(probe->entry, "nodes"),
                                  witness_describe(&canvass->witnesses[node]));
    if (probe->picture)
        picture_destroy(probe->picture);
    canvass_destroy(probe->canvass);
    json_decref(probe->entry);
    if (probe->inquiry)
        inquiry_release(probe->inquiry);
    free(probe);
}

/* A stopped rank seems to wait from outside, though it is the others that do. */
static void log_wait(const struct probe *probe) {
    const struct picture *picture = probe->picture;
    const struct wait *wait = picture_wait_of(picture, probe->logged_rank);
    if (!wait && picture->wait_count > 0 &&
        process_is_stopped(picture->states[probe->logged_rank].process))
        wait = picture->waits;
    if (wait)
        finding_log(probe->canvass->question.name, finding_of_wait(picture, wait));
}

static void on_attendance(void *owner) {
    struct probe *probe = owner;
    struct picture *picture = probe->picture;
    picture_take_attendance(picture);
    uint32_t reported = probe->inquiry ? MIN(picture->wait_count, (uint32_t)WAITS_REPORTED) : 0;
    for (uint32_t i = 0; i < reported; i++)
        add_finding(probe, finding_of_wait(picture, &picture->waits[i]));
    json_object_set_new(probe->entry, "more_waits", json_integer(picture->wait_count - reported));
    if (!probe->inquiry)
        log_wait(probe);
    finish(probe);
}

static void on_states(void *owner) {
    struct probe *probe = owner;
    struct picture *picture = probe->picture;
    picture_take_states(picture);
    if (picture->subject_count == 0) {
        on_attendance(probe);
        return;
    }
    probe->canvass->question.topic = TOPIC_ATTENDANCE;
    canvass_ask(probe->canvass, picture->subjects, picture->subject_count * sizeof(struct subject),
                probe->round_ns, on_attendance);
}

/* A join waits for ranks that the root knows of, or for any daemon that is silent. */
static void on_join(void *owner) {
    struct probe *probe = owner;
    for (uint32_t node = 0; node < probe->canvass->count; node++) {
        const struct witness *witness = &probe->canvass->witnesses[node];
        if (witness->bytes == sizeof(struct muster_state))
            add_finding(probe, finding_of_muster((const void *)witness->body));
        else if (is_unheard(witness))
            add_finding(probe, finding_of_daemon(witness, now_ns() - probe->since_ns));
    }
    finish(probe);
}

static void launch(struct inquiry *inquiry, const struct matter *matter, uint32_t logged_rank,
                   uint64_t key) {
    struct probe *probe = must_allocate(1, sizeof *probe);
    probe->inquiry = inquiry;
    probe->logged_rank = logged_rank;
    probe->entry =
        inquiry ? json_incref(matter_add_to_report(matter, inquiry)) : matter_describe(matter);
    json_object_update_new(probe->entry,
                           json_pack("{s[] si s[]}", "waits", "more_waits", 0, "nodes"));
    probe->canvass = matter_canvass(matter, inquiry ? inquiry->asker : matter->uid, probe);
    probe->canvass->question.amount = key;
    probe->since_ns = matter->since_ns;
    probe->round_ns = (inquiry ? inquiry->patience_ns : LOG_PATIENCE_NS) / 2;
    if (inquiry)
        inquiry_hold(inquiry);

    bool has_started = matter->job && matter->job->started;
    probe->picture = has_started ? picture_create(matter->job, probe->canvass) : NULL;
    probe->canvass->question.topic = has_started ? TOPIC_WAITS : TOPIC_JOIN;
    if (probe->picture || !has_started) {
        canvass_ask(probe->canvass, NULL, 0, probe->round_ns, has_started ? on_states : on_join);
        return;
    }
    if (inquiry)
        error_set(&inquiry->failure, COLLD_ERR_RESOURCE, "the daemon is out of memory");
    finish(probe);
}

void why_pursue(struct inquiry *inquiry) {
    struct docket docket;
    docket_fill(&docket, inquiry, STAGE_LIVE | STAGE_JOINING);
    if (docket.count == 0 && *inquiry->wish.job) {
        inquiry->failure.status = COLLD_OK;
        docket_fill(&docket, inquiry, STAGE_ENDED);
        if (docket.count > 0)
            matter_add_to_report(docket.matters, inquiry);
        return;
    }
    for (size_t i = 0; i < docket.count; i++)
        launch(inquiry, &docket.matters[i], NO_RANK, 0);
}

void why_log(const struct job *job, uint32_t rank, uint64_t key) {
    struct matter matter = matter_of_job(job);
    launch(NULL, &matter, rank, key);
}
