/* What one daemon asks another on a user's behalf. Every question gets one answer. */
#pragma once

#include "daemon/control.h"

/* Stands for root and for the user of the daemon that was asked first. */
enum { ADMINISTRATOR = 0 };

/* Each names what follows the question, and then what follows the answer. */
enum topic {
    TOPIC_DAEMON, /* Nothing. JSON, a NUL, and if `amount` is not 0 a node_info for each peer. */
    TOPIC_CLOCK,  /* Nothing. Nanoseconds since 1970. */
    TOPIC_JOIN,   /* Nothing. A muster_state. */
    TOPIC_WAITS,  /* Nothing. A rank_state for each rank. `amount`: see vigil_note_logged. */
    TOPIC_ATTENDANCE, /* Subjects. An attendance for each. */
    TOPIC_EXCERPTS,   /* Nothing. An excerpt of up to `amount` records for each rank. */
    TOPIC_ABORT,      /* A struct error. Nothing. */
    TOPICS
};

/* Echoed by the answer. */
struct return_address {
    uint64_t round;
    uint32_t place;
    uint32_t asker;
};

struct question {
    struct return_address from;
    uint64_t job; /* 0 for a join that is not complete, which goes by its owner and name. */
    uint64_t amount;
    uint32_t topic;
    uint32_t owner;
    char name[JOB_NAME_BYTES];
};

enum response {
    RESPONSE_GIVEN,
    RESPONSE_NO_JOB, /* Or none that the asker may see. */
    RESPONSE_BUSY,   /* The asker has used up their share of the daemon's time. */
    /* These two are never sent. */
    RESPONSE_SILENT,
    RESPONSE_UNREACHABLE,
};

struct answer {
    struct return_address to;
    uint64_t response;
};

static inline bool asker_may_see(uint32_t asker, uint32_t owner) {
    return asker == ADMINISTRATOR || asker == owner;
}
