#include "tools/colldctl/bench/pattern.h"

#include <math.h>
#include <string.h>

/* A million such terms add up to less than 2^24, up to which float32 counts exactly. */
enum { TERM_LIMIT = 16 };

static uint64_t noise(uint64_t index) {
    return hash_step(hash_step(0, index % PATTERN_PERIOD), 0);
}

static uint64_t start_of(int rank, int block, uint64_t call) {
    return (uint64_t)rank * 61 + (uint64_t)block * 1009 + call;
}

/* A whole number in a 16-bit float, rounded to the nearest, with ties to even. */
static uint16_t encode_half(int64_t value, int fraction_bits) {
    if (value == 0)
        return 0;
    int exponent = ilogb((double)value);
    int exponents = 1 << (15 - fraction_bits);
    long significand = lrint(ldexp((double)value, fraction_bits - exponent));
    long bits = ((long)(exponent + exponents / 2 - 2) << fraction_bits) + significand;
    return (uint16_t)MIN(bits, (long)(exponents - 1) << fraction_bits); /* Or else infinity. */
}

static void store(char *to, colld_type type, int64_t value) {
    union {
        int8_t int8;
        int32_t int32;
        int64_t int64;
        uint16_t half;
        float float32;
        double float64;
    } element = {.int64 = value};
    if (type == COLLD_INT8)
        element.int8 = (int8_t)value;
    else if (type == COLLD_INT32)
        element.int32 = (int32_t)value;
    else if (type == COLLD_FLOAT16 || type == COLLD_BFLOAT16)
        element.half = encode_half(value, type == COLLD_FLOAT16 ? 10 : 7);
    else if (type == COLLD_FLOAT32)
        element.float32 = (float)value;
    else if (type == COLLD_FLOAT64)
        element.float64 = (double)value;
    memcpy(to, &element, type_bytes(type));
}

static int64_t reduce_terms(const struct pattern *pattern, uint64_t index) {
    const struct probe *probe = pattern->probe;
    int ranks = probe->ranks;
    if (collectives[probe->collective].family == FAMILY_SCAN)
        ranks = pattern->rank + (probe->collective == COLL_SCAN);
    int64_t result = probe->op == COLLD_MIN ? TERM_LIMIT : 0;
    for (int rank = 0; rank < ranks; rank++) {
        int64_t term = (int64_t)(noise(index + start_of(rank, 0, 0)) % TERM_LIMIT);
        if (probe->op == COLLD_SUM)
            result += term;
        else
            result = probe->op == COLLD_MIN ? MIN(result, term) : MAX(result, term);
    }
    return result;
}

void pattern_init(struct pattern *pattern, const struct probe *probe, int rank) {
    pattern->probe = probe;
    pattern->rank = rank;
    size_t width = type_bytes(probe->type);
    for (uint64_t i = 0; i < PATTERN_PERIOD; i++) {
        uint64_t bits = noise(i);
        if (collectives[probe->collective].reduces) {
            store(pattern->input + i * width, probe->type, (int64_t)(bits % TERM_LIMIT));
            store(pattern->result + i * width, probe->type, reduce_terms(pattern, i));
        } else {
            memcpy(pattern->input + i * width, &bits, width);
        }
    }
}

static int blocks_on(const struct pattern *pattern, enum side side) {
    const struct probe *probe = pattern->probe;
    if (!signature_holds(&(struct signature){.collective = probe->collective}, side, pattern->rank))
        return 0;
    return collectives[probe->collective].sides[side].per_rank ? probe->ranks : 1;
}

/* Writes a block from the sequence, or compares one with it. Returns whether they now agree. */
static bool match_block(const struct probe *probe, enum side side, int block, const char *sequence,
                        uint64_t start) {
    size_t width = type_bytes(probe->type);
    char *next = (char *)(side == SIDE_IN ? probe->in : probe->out) + block * probe->count * width;
    start %= PATTERN_PERIOD;
    for (size_t left = probe->count; left > 0; start = 0) {
        size_t count = MIN(left, PATTERN_PERIOD - start);
        if (side == SIDE_IN)
            memcpy(next, sequence + start * width, count * width);
        else if (memcmp(next, sequence + start * width, count * width) != 0)
            return false;
        next += count * width;
        left -= count;
    }
    return true;
}

void pattern_prepare(const struct pattern *pattern, uint64_t call) {
    const struct probe *probe = pattern->probe;
    for (int block = 0; block < blocks_on(pattern, SIDE_IN); block++)
        match_block(probe, SIDE_IN, block, pattern->input, start_of(pattern->rank, block, call));
    memset(probe->out, 0xff, blocks_on(pattern, SIDE_OUT) * probe->count * type_bytes(probe->type));
}

bool pattern_is_right(const struct pattern *pattern, uint64_t call) {
    const struct collective_info *info = &collectives[pattern->probe->collective];
    const char *sequence = info->reduces ? pattern->result : pattern->input;
    int senders_block = info->sides[SIDE_IN].per_rank ? pattern->rank : 0;
    /* A block comes from the rank of its number, so a single one from the root. */
    for (int sender = 0; sender < blocks_on(pattern, SIDE_OUT); sender++)
        if (!match_block(pattern->probe, SIDE_OUT, sender, sequence,
                         start_of(sender, senders_block, call)))
            return false;
    return true;
}
