/* A daemon checks by itself whose job it is asked about. No real daemon would ask such a question,
 * so the link, the job and its remains are stand-ins. */
#include "daemon/inspect/question.h"
#include "daemon/inspect/remains.h"
#include "daemon/inspect/witness.h"
#include "daemon/muster.h"
#include "daemon/service.h"
#include "tests/support/rows.h"

#include <string.h>

enum { OWNER = 1001, STRANGER = 1002, LIVE = 1, ENDED = 2 };

static struct answer answer;

void stand_in_send(struct link *link, uint32_t kind, const void *body, size_t bytes,
                   const void *tail, size_t tail_bytes) __asm__("__wrap_link_send");
struct job *stand_in_job(uint64_t id) __asm__("__wrap_job_find");
const struct remains *stand_in_remains(uint64_t id) __asm__("__wrap_remains_find");

void stand_in_send(struct link *link, uint32_t kind, const void *body, size_t bytes,
                   const void *tail, size_t tail_bytes) {
    (void)link, (void)tail, (void)tail_bytes;
    if (kind == CONTROL_ANSWER)
        memcpy(&answer, body, bytes);
}

struct job *stand_in_job(uint64_t id) {
    static struct job_share share;
    static struct job job = {.id = LIVE, .uid = OWNER, .join.size = 1, .share = &share};
    return id == LIVE ? &job : NULL;
}

const struct remains *stand_in_remains(uint64_t id) {
    static uint8_t excerpts[1];
    static const struct remains remains = {ENDED, OWNER, .excerpts = excerpts};
    return id == ENDED ? &remains : NULL;
}

static const struct row {
    const char *name;
    uint64_t job;
    enum topic topic;
} rows[] = {
    {"the state of a join", 0, TOPIC_JOIN},
    {"the abort of a join", 0, TOPIC_ABORT},
    {"the waits of a job", LIVE, TOPIC_WAITS},
    {"the abort of a job", LIVE, TOPIC_ABORT},
    {"the trace of a failed job", ENDED, TOPIC_EXCERPTS},
};

static uint64_t response_to(const struct row *row, uint32_t asker) {
    struct {
        struct question question;
        struct error why;
    } message = {.question = {{.asker = asker}, row->job, 0, row->topic, OWNER, "j"}};
    assert_true(witness_receive(NULL, &message, sizeof message.question + sizeof message.why));
    return answer.response;
}

static void only_the_owner_gets_an_answer(void **state) {
    struct control_join join = {1, OWNER, {"j", .size = 2, .timeout_ms = 1000}};
    muster_join(NULL, &join);
    uint64_t to_stranger = response_to(*state, STRANGER);
    uint64_t to_owner = response_to(*state, OWNER);
    musters_clear();
    assert_int_equal(to_stranger, RESPONSE_NO_JOB);
    assert_int_equal(to_owner, RESPONSE_GIVEN);
}

int main(void) {
    service.base = event_base_new();
    return RUN_ROWS(rows, only_the_owner_gets_an_answer);
}
