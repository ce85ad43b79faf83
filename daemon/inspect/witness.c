#include "daemon/inspect/witness.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/abort.h"
#include "daemon/inspect/attendance.h"
#include "daemon/inspect/clock.h"
#include "daemon/inspect/cluster.h"
#include "daemon/inspect/effort.h"
#include "daemon/inspect/journals.h"
#include "daemon/inspect/rank_state.h"
#include "daemon/inspect/remains.h"
#include "daemon/inspect/vigil.h"
#include "daemon/muster.h"

#include <string.h>

struct hearing {
    struct question question;
    const void *tail;
    size_t tail_bytes;
    struct error why; /* Of an abort. */
    struct evbuffer *out;
};

static enum response tell_of_join(struct hearing *hearing) {
    const struct question *question = &hearing->question;
    struct muster *muster = muster_find(question->owner, question->name);
    if (!muster || !asker_may_see(question->from.asker, question->owner))
        return RESPONSE_NO_JOB;
    struct muster_state state = muster_describe(muster);
    if (question->topic == TOPIC_ABORT)
        muster_fail(muster, &hearing->why);
    else
        evbuffer_add(hearing->out, &state, sizeof state);
    return RESPONSE_GIVEN;
}

static enum response tell_of_remains(const struct hearing *hearing) {
    const struct remains *remains = remains_find(hearing->question.job);
    if (!remains || hearing->question.topic != TOPIC_EXCERPTS ||
        !asker_may_see(hearing->question.from.asker, remains->uid))
        return RESPONSE_NO_JOB;
    evbuffer_add(hearing->out, remains->excerpts, remains->bytes);
    return RESPONSE_GIVEN;
}

static enum response tell_of_job(struct hearing *hearing) {
    const struct question *question = &hearing->question;
    struct job *job = job_find(question->job);
    if (!job)
        return tell_of_remains(hearing);
    if (!asker_may_see(question->from.asker, job->uid))
        return RESPONSE_NO_JOB;
    if (question->topic == TOPIC_WAITS) {
        rank_states_write(job, hearing->out);
        if (question->amount != 0)
            vigil_note_logged(job, question->amount);
    } else if (question->topic == TOPIC_ATTENDANCE) {
        attendance_write(job, hearing->tail, hearing->tail_bytes, hearing->out);
    } else if (question->topic == TOPIC_EXCERPTS) {
        journals_write_excerpts(job, question->amount, hearing->out);
    } else if (question->topic == TOPIC_ABORT) {
        abort_here(job, &hearing->why);
    }
    return RESPONSE_GIVEN;
}

static enum response tell(struct hearing *hearing) {
    const struct question *question = &hearing->question;
    if (question->topic == TOPIC_CLOCK) {
        uint64_t wall_ns = clock_wall_ns();
        evbuffer_add(hearing->out, &wall_ns, sizeof wall_ns);
        return RESPONSE_GIVEN;
    }
    if (question->topic != TOPIC_ABORT && effort_is_spent(question->from.asker))
        return RESPONSE_BUSY;
    if (question->topic == TOPIC_DAEMON) {
        cluster_write_self(question->amount != 0, hearing->out);
        return RESPONSE_GIVEN;
    }
    return question->job == 0 ? tell_of_join(hearing) : tell_of_job(hearing);
}

static bool parse(struct hearing *hearing, const uint8_t *body, size_t bytes) {
    struct question *question = &hearing->question;
    if (bytes < sizeof *question)
        return false;
    memcpy(question, body, sizeof *question);
    question->name[sizeof question->name - 1] = '\0';
    hearing->tail = body + sizeof *question;
    hearing->tail_bytes = bytes - sizeof *question;
    if (question->topic != TOPIC_ABORT)
        return question->topic < TOPICS;
    if (hearing->tail_bytes != sizeof hearing->why)
        return false;
    memcpy(&hearing->why, hearing->tail, sizeof hearing->why);
    text_make_printable(hearing->why.text, sizeof hearing->why.text);
    hearing->why.status = COLLD_ERR_ABORTED;
    return true;
}

bool witness_receive(struct link *link, const void *body, size_t bytes) {
    struct hearing hearing;
    if (!parse(&hearing, body, bytes))
        return false;
    uint64_t began_ns = effort_begin();
    hearing.out = must(evbuffer_new());
    struct answer answer = {hearing.question.from, tell(&hearing)};
    link_send(link, CONTROL_ANSWER, &answer, sizeof answer, evbuffer_pullup(hearing.out, -1),
              evbuffer_get_length(hearing.out));
    evbuffer_free(hearing.out);
    effort_end(answer.to.asker, began_ns);
    return true;
}
