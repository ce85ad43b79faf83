#include "daemon/inspect/trace.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/docket.h"
#include "proto/excerpt.h"

#include <string.h>

enum { SAMPLE_RECORDS = 1 << 16, CLOCK_ROUNDS = 4 };

/* A node read its clock between the question and the answer, so it is ahead by this much. */
struct lead {
    int64_t least_ns;
    int64_t most_ns;
};

struct gathering {
    struct inquiry *inquiry;
    struct canvass *canvass;
    json_t *nodes;
    struct lead *leads; /* By node. */
    unsigned clock_rounds;
};

static void finish(struct gathering *gathering) {
    canvass_destroy(gathering->canvass);
    inquiry_release(gathering->inquiry);
    free(gathering->leads);
    free(gathering);
}

/* Clocks that may well agree are left alone: they are then better than the measurement. */
static void report_leads(const struct gathering *gathering) {
    for (uint32_t node = 0; node < gathering->canvass->count; node++) {
        struct lead lead = gathering->leads[node];
        bool may_agree = lead.least_ns <= 0 && lead.most_ns >= 0;
        json_object_set_new(json_array_get(gathering->nodes, node), "clock_lead_ns",
                            json_integer(may_agree ? 0 : lead.least_ns / 2 + lead.most_ns / 2));
    }
}

static void ask_for_clocks(struct gathering *gathering);

static void on_clocks(void *owner) {
    struct gathering *gathering = owner;
    for (uint32_t node = 0; node < gathering->canvass->count; node++) {
        const struct witness *witness = &gathering->canvass->witnesses[node];
        struct lead *lead = &gathering->leads[node];
        uint64_t read_ns;
        if (witness->bytes != sizeof read_ns)
            continue;
        memcpy(&read_ns, witness->body, sizeof read_ns);
        lead->least_ns = MAX(lead->least_ns, (int64_t)(read_ns - witness->answered_ns));
        lead->most_ns = MIN(lead->most_ns, (int64_t)(read_ns - witness->asked_ns));
    }
    if (--gathering->clock_rounds == 0)
        report_leads(gathering);
    ask_for_clocks(gathering);
}

static void ask_for_clocks(struct gathering *gathering) {
    gathering->canvass->question.topic = TOPIC_CLOCK;
    if (gathering->clock_rounds == 0)
        finish(gathering);
    else
        canvass_ask(gathering->canvass, NULL, 0,
                    gathering->inquiry->patience_ns / (4 * CLOCK_ROUNDS), on_clocks);
}

static void release_body(const void *body, size_t bytes, void *unused) {
    (void)bytes, (void)unused;
    free((void *)body);
}

static void on_excerpts(void *owner) {
    struct gathering *gathering = owner;
    struct evbuffer *data = gathering->inquiry->data;
    for (uint32_t node = 0; node < gathering->canvass->count; node++) {
        struct witness *witness = &gathering->canvass->witnesses[node];
        json_t *entry = witness_describe(witness);
        json_object_set_new(entry, "offset", json_integer((json_int_t)evbuffer_get_length(data)));
        json_object_set_new(entry, "bytes", json_integer((json_int_t)witness->bytes));
        json_array_append_new(gathering->nodes, entry);
        gathering->leads[node] = (struct lead){INT64_MIN, INT64_MAX};
        if (witness->bytes > 0 &&
            evbuffer_add_reference(data, witness->body, witness->bytes, release_body, NULL) == 0)
            witness->body = NULL;
    }
    ask_for_clocks(gathering);
}

static void gather(struct inquiry *inquiry, const struct matter *matter, uint64_t records,
                   unsigned clock_rounds) {
    struct gathering *gathering = must_allocate(1, sizeof *gathering);
    *gathering = (struct gathering){
        inquiry, matter_canvass(matter, inquiry->asker, gathering), json_array(),
        must_allocate(matter->node_count, sizeof *gathering->leads), clock_rounds};
    json_object_set_new(matter_add_to_report(matter, inquiry), "nodes", gathering->nodes);
    gathering->canvass->question.topic = TOPIC_EXCERPTS;
    gathering->canvass->question.amount = records;
    gathering->canvass->is_routine = clock_rounds == 0;
    inquiry_hold(inquiry);
    canvass_ask(gathering->canvass, NULL, 0, inquiry->patience_ns / 4 * 3, on_excerpts);
}

void top_pursue(struct inquiry *inquiry) {
    struct docket docket;
    docket_fill(&docket, inquiry, STAGE_LIVE | STAGE_JOINING);
    for (const struct matter *matter = docket.matters; matter < docket.matters + docket.count;
         matter++) {
        if (matter->stage == STAGE_LIVE)
            gather(inquiry, matter, SAMPLE_RECORDS / docket.count / matter->join->size, 0);
        else
            matter_add_to_report(matter, inquiry);
    }
}

void trace_pursue(struct inquiry *inquiry) {
    struct docket docket;
    docket_fill(&docket, inquiry, STAGE_LIVE | STAGE_ENDED);
    const struct matter *matter = docket_pick(&docket, inquiry);
    if (matter)
        gather(inquiry, matter, JOURNAL_RECORDS, CLOCK_ROUNDS);
}
