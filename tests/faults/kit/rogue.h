/* A rank that speaks the protocol by hand, and so can break any of its rules. */
#pragma once

#include "proto/attach.h"
#include "proto/board.h"
#include "proto/charter.h"
#include "proto/hall.h"
#include "tests/support/ranks.h"

struct rogue {
    int socket;
    struct attach_files files; /* As the join brought them. */
    struct hall *hall;
    uint32_t rank;
    uint32_t size;
    uint32_t local_rank;
    uint64_t ledger;
};

struct rogue_group {
    struct attach_files files;
    struct charter charter;
    struct board board;
    uint32_t member;
};

/* For a rank with `body_joins`. It returns when the job has started. */
struct rogue rogue_join(const struct rank *rank);

/* The request that rogue_join sends. */
struct attach_request rogue_join_request(const struct rank *rank);

/* Asks for a group of these world ranks. The caller closes `files`, which may be NULL. */
colld_status rogue_ask_for_group(const struct rogue *rogue, uint64_t id, const uint32_t *ranks,
                                 uint64_t count, struct error *result, struct attach_files *files);

/* A group of all the ranks. */
struct rogue_group rogue_open_group(const struct rogue *rogue, uint64_t id);
void rogue_close_group(const struct rogue *rogue, struct rogue_group *group);

/* Makes every lane look at the group. */
void rogue_summon(const struct rogue *rogue, const struct rogue_group *group);
