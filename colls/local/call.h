/* One collective call as a node sees it, once all its members have posted it. */
#pragma once

#include "colls/local/venue.h"
#include "colls/reduce/reduce.h"

/* The most that one buffer may hold. */
#define MAX_BUFFER_BYTES (UINT64_C(1) << 46)

/* The member number of a lane, which has no buffers of its own. */
#define NOBODY UINT32_MAX

/* What follows from the signature and the operation's number, and so is the same on every node. */
struct recipe {
    struct signature signature;
    const struct collective_info *info;
    struct reducer reducer; /* For data movement, only its sizes are set: both 1. */
    struct choice choice;
    const struct partition *partition;
};

/* Checks the signature, whoever wrote it. */
colld_status recipe_init(struct recipe *recipe, const struct signature *signature,
                         const struct charter *charter, struct error *error);

/* Sets the choice and the partition. Returns the choice's index in its edition. */
static inline size_t recipe_choose(struct recipe *recipe, const struct charter *charter,
                                   uint32_t edition) {
    const struct signature *signature = &recipe->signature;
    const struct choices *choices = &charter->head->editions[edition].choices;
    const struct choice *choice = choices_find(choices, signature, charter->head->size);
    recipe->choice = *choice;
    recipe->partition =
        &charter->partitions[choice_grouping(choice, signature->collective, signature->ordered)];
    return choices_index(choices, choice);
}

/* How many elements of each block one chunk takes. */
uint64_t recipe_slice(const struct recipe *recipe, uint32_t ranks);

/* With a single participant there is no plan to run, and no need of the daemon. */
static inline bool recipe_is_local(const struct recipe *recipe) {
    return recipe->partition->count == 1;
}

/* How many ranks, from rank 0 on, go into a rank's result of a reduction. */
static inline uint32_t recipe_ranks_covered(const struct recipe *recipe, uint32_t rank) {
    if (recipe->info->family != FAMILY_SCAN)
        return (uint32_t)recipe->reducer.divisor;
    return rank + (recipe->signature.collective == COLL_SCAN);
}

enum reach {
    REACH_NONE,    /* There is no such buffer. */
    REACH_PRIVATE, /* Only its owner can touch it. */
    REACH_STAGED,  /* An input that its owner has copied into its entry. */
    REACH_SHARED,
};

struct buffer {
    uint8_t *base; /* NULL for another member's private buffer. */
    uint64_t bytes;
    const struct span *blocks; /* If they are unequal. In client-writable memory. */
    enum reach reach;
    enum form form;
};

/* The form of the output of an entry with these flags. */
static inline enum form entry_output_form(unsigned flags) {
    return flags & ENTRY_POURS_32   ? FORM_ADDED_32
           : flags & ENTRY_POURS_64 ? FORM_ADDED_64
                                    : FORM_ELEMENTS;
}

static inline bool signature_can_pour(const struct signature *signature) {
    return !collectives[signature->collective].reduces ||
           (signature->op == COLLD_SUM &&
            (signature->type == COLLD_FLOAT32 || signature->type == COLLD_FLOAT64));
}

struct call {
    const struct venue *venue;
    uint64_t number;
    struct recipe recipe;
    struct buffer (*buffers)[SIDES]; /* By member. */
    bool direct;                     /* It needs no slots, and nothing below is set. */

    uint64_t first_ticket;
    uint64_t chunks;
    uint64_t slice; /* See recipe_slice. */
    uint32_t private_count[SIDES];
    uint32_t lenders;   /* Members with a shared buffer, who must stay until the call's very end. */
    uint64_t footprint; /* The bytes of all buffers on this node. */
    bool streams;       /* The buffers are too large for the cache. */
};

/* Reads and checks the entries of a call whose venue, number, recipe and `buffers` array are set.
 * `me` is the caller's member number and `own` its buffers, or NOBODY and NULL. */
colld_status call_open(struct call *call, uint32_t me, uint8_t *const own[SIDES],
                       struct error *error);

/* Where a block lies in a member's buffer: always inside it, and empty if there is no buffer. */
struct span call_block(const struct call *call, uint32_t member, enum side side, uint32_t block);

static inline bool call_member_lends(const struct call *call, uint32_t member) {
    return call->buffers[member][SIDE_IN].reach == REACH_SHARED ||
           call->buffers[member][SIDE_OUT].reach == REACH_SHARED;
}

/* Whether the work on this node costs less than waking another thread for it. */
bool call_is_light(const struct call *call);

/* Prepares this process's mappings of the shared buffers, as far as the allowance goes. */
void call_warm(const struct call *call, uint64_t allowance_bytes);

colld_status error_mismatch(struct error *error, uint32_t rank, const char *host,
                            const struct signature *signature, uint32_t other_rank,
                            const char *other_host, const struct signature *other_signature);
