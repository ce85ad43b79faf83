#include "daemon/ballot.h"

#include "daemon/base/alloc.h"
#include "daemon/control.h"

#include <string.h>

static size_t tail_bytes(size_t size) {
    return size * (sizeof(uint32_t) + sizeof(uint8_t));
}

bool ballot_parse(struct ballot *ballot, const void *body, size_t bytes) {
    struct ballot_message *message = &ballot->message;
    if (bytes < sizeof *message)
        return false;
    memcpy(message, body, sizeof *message);
    if (message->size == 0 || bytes != sizeof *message + tail_bytes(message->size))
        return false;
    ballot->ranks = (const uint32_t *)((const uint8_t *)body + sizeof *message);
    ballot->present = (const uint8_t *)(ballot->ranks + message->size);
    return message->word > WORD_NONE && message->word <= WORD_COUNTED_OUT;
}

void ballot_send(struct link *link, const struct ballot *ballot) {
    size_t size = ballot->message.size;
    uint8_t *tail = must_allocate(1, tail_bytes(size));
    memcpy(tail, ballot->ranks, size * sizeof(uint32_t));
    memcpy(tail + size * sizeof(uint32_t), ballot->present, size);
    link_send(link, CONTROL_COUNCIL, &ballot->message, sizeof ballot->message, tail,
              tail_bytes(size));
    free(tail);
}

void ballot_answer(struct link *link, const struct ballot *question, enum word word,
                   const struct verdict *verdict, const uint8_t *present) {
    if (question->message.word > WORD_PROPOSE)
        return;
    struct ballot answer = *question;
    answer.message.word = word;
    answer.message.from = question->message.to;
    answer.message.to = question->message.from;
    if (verdict) {
        answer.message.verdict = *verdict;
        answer.present = present;
    }
    ballot_send(link, &answer);
}
