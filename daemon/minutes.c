#include "daemon/minutes.h"

#include "daemon/base/alloc.h"

#include <string.h>

struct minute {
    uint64_t group;
    bool excluded;
    uint64_t sequence;
    struct verdict verdict;
    uint32_t size;
    uint8_t *present;
};

/* A node that was cut off must not take the end of the job here for the death of its ranks, and go
 * on alone. So the last nodes that a verdict left out are remembered beyond their jobs. */
static struct recent left_out;

static bool was_left_out(uint64_t job, uint32_t node) {
    return recent_has(&left_out, hash_step(job, node));
}

void minutes_record_left_out(const struct job *job, uint32_t node) {
    if (!was_left_out(job->id, node))
        recent_add(&left_out, hash_step(job->id, node));
}

static struct minute *minute_for(struct job *job, uint64_t group) {
    struct minute *minute = index_find(&job->minutes, group);
    if (!minute) {
        minute = must_allocate(1, sizeof *minute);
        minute->group = group;
        index_add(&job->minutes, &minute->group);
    }
    return minute;
}

void minutes_record(struct job *job, const struct ballot *decided) {
    const struct ballot_message *message = &decided->message;
    struct minute *minute = minute_for(job, message->group);
    if (minute->present && minute->sequence > message->sequence)
        return;
    minute->sequence = message->sequence;
    minute->verdict = message->verdict;
    minute->size = message->size;
    minute->present = must(realloc(minute->present, message->size));
    memcpy(minute->present, decided->present, message->size);
}

void minutes_record_exclusion(struct job *job, uint64_t group) {
    minute_for(job, group)->excluded = true;
}

bool minutes_show_exclusion(const struct job *job, uint64_t group) {
    const struct minute *minute = index_find(&job->minutes, group);
    return minute && minute->excluded;
}

bool minutes_answer(const struct job *job, struct link *link, const struct ballot *question) {
    const struct ballot_message *message = &question->message;
    if (!job) {
        ballot_answer(link, question,
                      was_left_out(message->job, message->from) ? WORD_COUNTED_OUT : WORD_ABSENT,
                      NULL, NULL);
        return true;
    }
    const struct minute *minute = index_find(&job->minutes, message->group);
    if (!minute || (!minute->excluded && message->sequence > minute->sequence))
        return false;
    if (minute->present && message->sequence == minute->sequence && message->size == minute->size)
        ballot_answer(link, question, WORD_DECIDED, &minute->verdict, minute->present);
    else
        ballot_answer(link, question, minute->excluded ? WORD_PASSED : WORD_COUNTED_OUT, NULL,
                      NULL);
    return true;
}

void minutes_clear(struct job *job) {
    for (struct minute *minute; (minute = index_any(&job->minutes)); free(minute)) {
        index_remove(&job->minutes, &minute->group);
        free(minute->present);
    }
}
