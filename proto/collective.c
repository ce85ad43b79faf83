#include "proto/collective.h"

#include <inttypes.h>
#include <stdio.h>

// clang-format off
#define NONE {HELD_BY_NONE, false}
#define ONE(holders) {HELD_BY_##holders, false}
#define EACH(holders) {HELD_BY_##holders, true}

const struct collective_info collectives[COLLECTIVES] = {
    /* name                  family                  in          out              reduces */
    {"barrier",              FAMILY_BARRIER,        {NONE,       NONE},           false, SIZES_EQUAL},
    {"bcast",                FAMILY_BCAST,          {ONE(ROOT),  ONE(NON_ROOTS)}, false, SIZES_EQUAL},
    {"reduce",               FAMILY_REDUCE,         {ONE(ALL),   ONE(ROOT)},      true,  SIZES_EQUAL},
    {"allreduce",            FAMILY_ALLREDUCE,      {ONE(ALL),   ONE(ALL)},       true,  SIZES_EQUAL},
    {"gather",               FAMILY_GATHER,         {ONE(ALL),   EACH(ROOT)},     false, SIZES_EQUAL},
    {"gatherv",              FAMILY_GATHER,         {ONE(ALL),   EACH(ROOT)},     false, SIZES_PRIVATE},
    {"scatter",              FAMILY_SCATTER,        {EACH(ROOT), ONE(ALL)},       false, SIZES_EQUAL},
    {"scatterv",             FAMILY_SCATTER,        {EACH(ROOT), ONE(ALL)},       false, SIZES_PRIVATE},
    {"allgather",            FAMILY_ALLGATHER,      {ONE(ALL),   EACH(ALL)},      false, SIZES_EQUAL},
    {"allgatherv",           FAMILY_ALLGATHER,      {ONE(ALL),   EACH(ALL)},      false, SIZES_KNOWN},
    {"alltoall",             FAMILY_ALLTOALL,       {EACH(ALL),  EACH(ALL)},      false, SIZES_EQUAL},
    {"alltoallv",            FAMILY_ALLTOALL,       {EACH(ALL),  EACH(ALL)},      false, SIZES_PRIVATE},
    {"alltoallw",            FAMILY_ALLTOALL,       {EACH(ALL),  EACH(ALL)},      false, SIZES_PRIVATE},
    {"reduce_scatter",       FAMILY_REDUCE_SCATTER, {EACH(ALL),  ONE(ALL)},       true,  SIZES_KNOWN},
    {"reduce_scatter_block", FAMILY_REDUCE_SCATTER, {EACH(ALL),  ONE(ALL)},       true,  SIZES_EQUAL},
    {"scan",                 FAMILY_SCAN,           {ONE(ALL),   ONE(ALL)},       true,  SIZES_EQUAL},
    /* Its root is always rank 0, which gets nothing. */
    {"exscan",               FAMILY_SCAN,           {ONE(ALL),   ONE(NON_ROOTS)}, true,  SIZES_EQUAL},
};
// clang-format on

/* A family is named after its first collective. */
const char *family_name(enum family family) {
    for (size_t i = 0; i < COLLECTIVES; i++)
        if (collectives[i].family == family)
            return collectives[i].name;
    return "unknown";
}

#define INDEXED_BYTES(value_type) \
    sizeof(struct {               \
        value_type value;         \
        int32_t index;            \
    })

static const struct {
    const char *name;
    size_t bytes;
} types[TYPE_END] = {
    {"unknown", 0},
    [COLLD_BYTE] = {"byte", 1},
    [COLLD_BOOL] = {"bool", sizeof(bool)},
    [COLLD_INT8] = {"int8", 1},
    [COLLD_INT16] = {"int16", 2},
    [COLLD_INT32] = {"int32", 4},
    [COLLD_INT64] = {"int64", 8},
    [COLLD_UINT8] = {"uint8", 1},
    [COLLD_UINT16] = {"uint16", 2},
    [COLLD_UINT32] = {"uint32", 4},
    [COLLD_UINT64] = {"uint64", 8},
    [COLLD_FLOAT16] = {"float16", 2},
    [COLLD_BFLOAT16] = {"bfloat16", 2},
    [COLLD_FLOAT32] = {"float32", 4},
    [COLLD_FLOAT64] = {"float64", 8},
    [COLLD_LONG_DOUBLE] = {"long_double", sizeof(long double)},
    [COLLD_COMPLEX64] = {"complex64", 8},
    [COLLD_COMPLEX128] = {"complex128", 16},
    [COLLD_LONG_DOUBLE_COMPLEX] = {"long_double_complex", 2 * sizeof(long double)},
    [COLLD_INT16_INDEX] = {"int16_index", INDEXED_BYTES(int16_t)},
    [COLLD_INT32_INDEX] = {"int32_index", INDEXED_BYTES(int32_t)},
    [COLLD_INT64_INDEX] = {"int64_index", INDEXED_BYTES(int64_t)},
    [COLLD_FLOAT32_INDEX] = {"float32_index", INDEXED_BYTES(float)},
    [COLLD_FLOAT64_INDEX] = {"float64_index", INDEXED_BYTES(double)},
    [COLLD_LONG_DOUBLE_INDEX] = {"long_double_index", INDEXED_BYTES(long double)},
};

size_t type_bytes(colld_type type) {
    return types[(unsigned)type < TYPE_END ? type : 0].bytes;
}

const char *type_name(colld_type type) {
    return types[(unsigned)type < TYPE_END ? type : 0].name;
}

const char *op_name(colld_op op) {
    static const char *const names[OP_END] = {
        "unknown",
        [COLLD_SUM] = "sum",
        [COLLD_PRODUCT] = "product",
        [COLLD_MIN] = "min",
        [COLLD_MAX] = "max",
        [COLLD_AVERAGE] = "average",
        [COLLD_LOGICAL_AND] = "logical_and",
        [COLLD_LOGICAL_OR] = "logical_or",
        [COLLD_LOGICAL_XOR] = "logical_xor",
        [COLLD_BITWISE_AND] = "bitwise_and",
        [COLLD_BITWISE_OR] = "bitwise_or",
        [COLLD_BITWISE_XOR] = "bitwise_xor",
        [COLLD_MINLOC] = "minloc",
        [COLLD_MAXLOC] = "maxloc",
        [OP_USER] = "user operation",
    };
    return names[(unsigned)op < OP_END ? op : 0];
}

static void describe_data(const struct signature *signature, char *text, size_t capacity) {
    const struct collective_info *info = &collectives[signature->collective];
    if (info->sizes == SIZES_PRIVATE || info->family == FAMILY_BARRIER)
        text[0] = '\0';
    else if (!info->reduces)
        snprintf(text, capacity, "%" PRIu64 " bytes", signature->count);
    else if (signature->op != OP_USER)
        snprintf(text, capacity, "%" PRIu64 " %s, %s", signature->count, type_name(signature->type),
                 op_name(signature->op));
    else
        snprintf(text, capacity, "%" PRIu64 " of %u bytes, %scommutative user operation",
                 signature->count, signature->element_bytes, signature->ordered ? "non-" : "");
}

struct signature_text signature_describe(const struct signature *signature) {
    struct signature_text result = {"an unknown collective"};
    if (signature->collective >= COLLECTIVES)
        return result;
    if (signature->fence) {
        snprintf(result.text, sizeof result.text, "fence(window %u)", signature->sizes_hash);
        return result;
    }

    const struct collective_info *info = &collectives[signature->collective];
    char data[80];
    char rest[24] = "";
    describe_data(signature, data, sizeof data);
    if (collective_has_root(info))
        snprintf(rest, sizeof rest, "%sroot %u", data[0] ? ", " : "", signature->root);
    if (info->sizes == SIZES_KNOWN)
        snprintf(rest, sizeof rest, ", counts #%08x", signature->sizes_hash);
    if (signature->in_place)
        snprintf(rest, sizeof rest, ", in place");
    snprintf(result.text, sizeof result.text, "%.20s(%s%s)", info->name, data, rest);
    return result;
}
