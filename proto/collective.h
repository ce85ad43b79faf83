/* What each collective is, as a description of its blocks, and the signature of one call. */
#pragma once

#include "colld_types.h"
#include "proto/base.h"

enum collective {
    COLL_BARRIER,
    COLL_BCAST,
    COLL_REDUCE,
    COLL_ALLREDUCE,
    COLL_GATHER,
    COLL_GATHERV,
    COLL_SCATTER,
    COLL_SCATTERV,
    COLL_ALLGATHER,
    COLL_ALLGATHERV,
    COLL_ALLTOALL,
    COLL_ALLTOALLV,
    COLL_ALLTOALLW,
    COLL_REDUCE_SCATTER,
    COLL_REDUCE_SCATTER_BLOCK,
    COLL_SCAN,
    COLL_EXSCAN,
    COLLECTIVES
};

/* Collectives that differ only in the sizes of their blocks share their algorithms. */
enum family {
    FAMILY_BARRIER,
    FAMILY_BCAST,
    FAMILY_REDUCE,
    FAMILY_ALLREDUCE,
    FAMILY_GATHER,
    FAMILY_SCATTER,
    FAMILY_ALLGATHER,
    FAMILY_ALLTOALL,
    FAMILY_REDUCE_SCATTER,
    FAMILY_SCAN,
    FAMILIES
};

enum side { SIDE_IN, SIDE_OUT, SIDES };

/* Which ranks have an input, or an output. */
enum holders { HELD_BY_NONE, HELD_BY_ALL, HELD_BY_ROOT, HELD_BY_NON_ROOTS };

enum block_sizes {
    SIZES_EQUAL,
    SIZES_KNOWN,   /* They differ, and every rank knows them all. */
    SIZES_PRIVATE, /* Only a block's sender and receiver know its size. */
};

struct collective_info {
    const char *name;
    enum family family;
    struct {
        enum holders holders;
        bool per_rank; /* The buffer has a block for each rank, not a single one. */
    } sides[SIDES];
    bool reduces;
    enum block_sizes sizes;
};

extern const struct collective_info collectives[COLLECTIVES];

const char *family_name(enum family family);

static inline bool collective_has_root(const struct collective_info *info) {
    return info->sides[SIDE_IN].holders == HELD_BY_ROOT ||
           info->sides[SIDE_OUT].holders == HELD_BY_ROOT;
}

/* Whether several ranks get the same block of an input. */
static inline bool collective_has_many_readers(const struct collective_info *info) {
    return !info->sides[SIDE_IN].per_rank && info->sides[SIDE_OUT].holders != HELD_BY_ROOT;
}

static inline bool collective_is_per_rank(const struct collective_info *info) {
    return info->sides[SIDE_IN].per_rank || info->sides[SIDE_OUT].per_rank;
}

/* Whether a table can ask if a call is in place. MPI has all ranks agree on that for these. */
static inline bool collective_shows_in_place(enum collective collective) {
    return collective == COLL_ALLREDUCE || collective == COLL_ALLGATHER ||
           collective == COLL_ALLTOALL;
}

enum {
    TYPE_END = COLLD_LONG_DOUBLE_INDEX + 1,
    OP_USER = COLLD_MAXLOC + 1, /* Stands for any user's operation. */
    OP_END,
};

/* They give 0 and "unknown" for a value that is out of range. */
size_t type_bytes(colld_type type);
const char *type_name(colld_type type);
const char *op_name(colld_op op);

/* What all ranks must agree on in one call. Data movement counts bytes and has no type. */
struct signature {
    uint64_t count;         /* Elements in the largest block; 0 with SIZES_PRIVATE. */
    uint32_t element_bytes; /* Of one operand, for a user's operation. */
    uint32_t root;
    uint32_t sizes_hash; /* With SIZES_KNOWN. */
    uint8_t collective;
    uint8_t type;
    uint8_t op;
    uint8_t ordered : 1;  /* The operation is not commutative. */
    uint8_t in_place : 1; /* Set only if the table asks, since ranks may otherwise differ in it. */
    uint8_t fence : 1;    /* The call is a window's, and counts the accesses of an epoch. */
    uint8_t spare : 5;
};
_Static_assert(sizeof(struct signature) == 24, "signatures are compared as bytes");

/* The size by which algorithms are chosen: that of a rank's larger buffer. */
static inline uint64_t signature_bytes(const struct signature *signature, uint32_t ranks) {
    uint64_t block = signature->count * signature->element_bytes;
    return collective_is_per_rank(&collectives[signature->collective]) ? block * ranks : block;
}

static inline bool signature_holds(const struct signature *signature, enum side side,
                                   uint32_t rank) {
    enum holders holders = collectives[signature->collective].sides[side].holders;
    return holders == HELD_BY_ALL ||
           holders == (rank == signature->root ? HELD_BY_ROOT : HELD_BY_NON_ROOTS);
}

/* For messages: "allreduce(10 float32, sum)". Any bytes are accepted as a signature. */
struct signature_text {
    char text[128];
};
struct signature_text signature_describe(const struct signature *signature);
