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
    enum form form; /* Of `data`. */

    /* While it runs: */
    uint32_t awaited; /* The peer, once it is known. */
    uint64_t number;  /* Of its message, or until a receive has one, its turn. */
    uint64_t missing_bytes;
    bool doomed;
    struct shipment shipment;
    struct pair_call_list *list; /* Where a packet will find it, or NULL. */
    TAILQ_ENTRY(colld_request) in_group;
    TAILQ_ENTRY(colld_request) in_list;
};

#define ANY_TAG UINT32_MAX
