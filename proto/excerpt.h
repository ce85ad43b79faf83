/* Excerpts of journals, as daemons pass them on to `colldctl top` and `trace`. */
#pragma once

#include "proto/journal.h"

/* One rank's. Its records follow, oldest first. Each has a known `call`, and its times are in
 * nanoseconds since 1970 by its node's clock. The other fields are as the rank wrote them. */
struct excerpt {
    uint32_t rank;
    int32_t pid;
    uint64_t records;
    uint64_t calls; /* Since it joined. */
    uint64_t bytes;
    uint64_t taken_ns;
    uint64_t waited_ns; /* In the call that it sleeps in, or 0. */
};

/* `call` is below CALL_KINDS. */
static inline const char *call_name(unsigned call) {
    static const char *const others[] = {"send", "recv", "fence"};
    return call < COLLECTIVES ? collectives[call].name : others[call - COLLECTIVES];
}

static inline bool call_is_message(unsigned call) {
    return call == CALL_SEND || call == CALL_RECV;
}

/* Of a message's `number`. */
static inline bool tag_is_any(uint64_t number) {
    return number > INT32_MAX;
}
