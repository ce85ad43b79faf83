/* The part of a request that makes it a send, a receive, or some other wait for single ranks. */
#pragma once

#include "client/pairs/line.h"
#include "colld.h"

struct pair_call {
    unsigned call; /* CALL_SEND, CALL_RECV or CALL_FENCE. */
    uint32_t peer; /* In the group, or NO_PEER. */
    uint32_t tag;  /* Or ANY_TAG. */
    uint8_t *data;
    uint64_t bytes;
    size_t element_bytes;
    colld_envelope *envelope;

    /* While it runs: */
    uint32_t awaited; /* The peer, once it is known. */
    uint64_t number;  /* Of its message. */
    uint64_t missing_bytes;
    bool doomed;
    struct shipment shipment;
    struct line *dialogue; /* Whose list of dialogues it is in, or NULL. */
    bool is_posted;        /* It is in its mailbox's list of receives. */
    TAILQ_ENTRY(colld_request) in_group;
    TAILQ_ENTRY(colld_request) in_list;
};

#define ANY_TAG UINT32_MAX
