/* What the nodes of a council say to each other. */
#pragma once

#include "daemon/net/link.h"

enum word {
    WORD_NONE,
    /* Questions, each of which is asked again on a new link if the old one breaks. */
    WORD_HAIL, /* From a follower: answer when it is over. */
    WORD_ASK,
    WORD_PROPOSE,
    /* Answers. */
    WORD_VOTE,
    WORD_ACCEPTED,
    WORD_DECIDED,
    WORD_PASSED,      /* This node follows a later leader, or has given up. */
    WORD_ABSENT,      /* The job has ended here. */
    WORD_COUNTED_OUT, /* The others have gone on without the asker, or its side is too small. */
};

struct verdict {
    uint32_t
        ballot; /* One more than the proposer's place. 0 in a vote that has accepted nothing. */
    uint32_t motions; /* Those that any rank has made. */
    uint32_t failed;  /* A rank has said that it did not succeed. */
};

/* What a rank's own node has said of it. */
enum presence { PRESENCE_UNHEARD, PRESENCE_HERE, PRESENCE_GONE };

/* Followed by the group's world ranks, and then the presence of each in the verdict. */
struct ballot_message {
    uint64_t job;
    uint64_t group;
    uint64_t ledger; /* The group's, which tells what shrink it descends from. */
    uint64_t sequence;
    uint32_t word;
    uint32_t from; /* Nodes of the job. */
    uint32_t to;
    uint32_t size;
    struct verdict verdict;
    uint32_t unused;
};

struct ballot {
    struct ballot_message message;
    const uint32_t *ranks;
    const uint8_t *present;
};

/* The id of the group that the council makes if it is a shrink, and of that group's ledger. */
static inline uint64_t ballot_survivors_id(const struct ballot_message *message) {
    return hash_step(hash_step(message->job, message->group), message->sequence);
}

/* The result points into `body`. Returns false if that is malformed. */
bool ballot_parse(struct ballot *ballot, const void *body, size_t bytes);
void ballot_send(struct link *link, const struct ballot *ballot);

/* Answers a question with a word, and with a verdict unless that is NULL. */
void ballot_answer(struct link *link, const struct ballot *question, enum word word,
                   const struct verdict *verdict, const uint8_t *present);
