/* What one rank writes in its pipe to another: a header, and then its `bytes` of data. */
#pragma once

#include "proto/collective.h"
#include "proto/limits.h"
#include "proto/pipe.h"

/* A multiple of every element's size. */
#define MAX_PACKET_BYTES (64 * KIB)

enum packet_kind {
    /* `subject` is a group, and `index` the message's number. */
    PACKET_MESSAGE, /* A whole small message. `offset` is its tag. */
    PACKET_OFFER,   /* The same with no data, for a large one. */
    PACKET_ACCEPT,  /* A receive has taken the offer. */
    PACKET_DATA,
    /* `subject` is a window. `offset` is in the target's part of it. */
    PACKET_PUT,
    PACKET_ACCUMULATE,
    PACKET_GET, /* `index` is its place on the origin's stack. */
    PACKET_GOT, /* The answer, with the same `index`. `offset` counts from its start. */
};

struct packet {
    uint32_t bytes : 24;
    uint32_t kind : 8;
    uint32_t source : 20; /* The sender's rank in the group. */
    uint32_t type : 6;    /* These two are for an accumulate. */
    uint32_t op : 5;
    uint32_t epoch_parity : 1;
    uint64_t subject;
    uint64_t index;
    uint64_t offset; /* A long shipment advances it from packet to packet. */
    uint64_t total;  /* The bytes that are offered or asked for. */
};
_Static_assert(MAX_RANKS <= 1 << 20, "a packet names its source");
_Static_assert(TYPE_END <= 1 << 6 && OP_END <= 1 << 5, "a packet names its type and operation");
