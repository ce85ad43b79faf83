/* The header of every message between two lanes. */
#pragma once

#include "proto/collective.h"

enum message_kind {
    MESSAGE_DATA,   /* Sent on credit, whether or not the receiver is ready. */
    MESSAGE_OFFER,  /* The sender is out of credit, and waits for a pull. */
    MESSAGE_PULL,   /* The receiver has begun that chunk, and so has a place for the data. */
    MESSAGE_PULLED, /* The data that was pulled. */
    MESSAGE_CREDIT,
    MESSAGE_PROBE,    /* The sender has waited long, and shows its signature. */
    MESSAGE_SEGMENTS, /* Its data is segments, each followed by its bytes. */
};

/* Names one step's message. */
struct address {
    uint64_t group;
    uint64_t operation;
    uint64_t chunk;
    uint32_t from; /* Participants. */
    uint32_t to;
    uint32_t ordinal;
    uint32_t from_rank; /* For errors. */
};

struct header {
    uint64_t job;
    struct address address;
    struct signature signature;
    uint64_t whole_bytes; /* Of the blocks that the data is cut from, if sizes are private. */
    uint32_t sizes_hash;  /* Of each of them. */
    uint32_t node;        /* The sender's. */
    uint32_t credit;      /* Bytes that the sender gives back. */
    uint32_t kind;
};

enum segment_kind {
    SEGMENT_DATA,
    SEGMENT_REGISTERED, /* Data, perhaps none, that is to be answered by a report. */
    SEGMENT_REPORT,     /* Goes back to the writer's node. */
};

/* A piece of one pipe's stream, or word of how far it has got. */
struct segment {
    uint16_t kind;
    uint16_t is_urgent;
    uint32_t pipe; /* Its number on the writer's node. */
    uint32_t source;
    uint32_t target_local_rank;
    uint64_t position; /* Of the data, or in a report, of what the reader has taken. */
    uint64_t bytes;
    uint64_t delivered;
};
