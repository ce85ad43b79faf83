/* The loop of every vector kernel: a few registers are read from each source in turn, and then
 * written to each target. */
#pragma once

#include "colls/reduce/kernel.h"
#include "colls/reduce/vector.h"

/* What sets one kernel apart. It is a constant, so its functions are inlined. */
struct recipe {
    size_t lane_bytes; /* Of an element, or of one part of a complex one. */
    vector (*combine)(vector left, vector right);
    vector (*canonical)(vector value);            /* For floats. */
    vector (*divide)(vector sum, size_t divisor); /* For an average. */
    vector (*widen)(half_vector halves);          /* These two for the 16-bit floats. */
    half_vector (*narrow)(vector floats);
    bool pours; /* Only then are the forms that pour heeded. */
};

/* The part of each operand that one step takes: `vectors` times `bytes` of elements. */
struct step {
    size_t offset;
    size_t vectors;
    size_t bytes;
};

/* Enough to hide the loops over operands. Eight spill registers and are no faster. */
enum { BLOCK_VECTORS = 4 };

SPECIALISED size_t widening(const struct recipe *recipe) {
    return recipe->widen ? 2 : 1;
}

/* Whether elements differ from a partial result. */
SPECIALISED bool converts(const struct recipe *recipe) {
    return recipe->narrow || recipe->divide;
}

/* The same lanes, in an operand that holds a partial result. */
SPECIALISED struct step step_widened(const struct recipe *recipe, struct step step) {
    return (struct step){step.offset * widening(recipe), step.vectors,
                         step.bytes * widening(recipe)};
}

SPECIALISED void source_read(const struct recipe *recipe, struct operand source, struct step step,
                             vector *values) {
    if (recipe->widen && source.form != FORM_PARTIAL) {
        const char *from = (const char *)source.data + step.offset;
        UNROLLED
        for (size_t v = 0; v < step.vectors; v++)
            values[v] = recipe->widen(half_vector_load(from + v * step.bytes, step.bytes));
        return;
    }
    step = step_widened(recipe, step);
    const char *from = (const char *)source.data + step.offset;
    UNROLLED
    for (size_t v = 0; v < step.vectors; v++)
        values[v] = vector_load(from + v * step.bytes, step.bytes);
    if (!recipe->pours || source.form != FORM_TAKEN)
        return;
    UNROLLED
    for (size_t v = 0; v < step.vectors; v++)
        vector_store((char *)from + v * step.bytes, (vector){0}, step.bytes);
}

SPECIALISED void sources_combine(const struct recipe *recipe, const struct fold *fold,
                                 struct step step, vector *totals) {
    source_read(recipe, fold->sources[0], step, totals);
    if (fold->source_count == 1 && !converts(recipe))
        return;

    for (size_t s = 1; s < fold->source_count; s++) {
        vector next[BLOCK_VECTORS];
        source_read(recipe, fold->sources[s], step, next);
        UNROLLED
        for (size_t v = 0; v < step.vectors; v++)
            totals[v] = recipe->combine(totals[v], next[v]);
    }
    if (!recipe->canonical)
        return;
    UNROLLED
    for (size_t v = 0; v < step.vectors; v++)
        totals[v] = recipe->canonical(totals[v]);
}

/* Only blocks are streamed, as part of a cache line goes faster through the cache. */
SPECIALISED bool target_streams(struct operand target, struct step step) {
    return step.vectors > 1 && target.form == FORM_STREAMED &&
           ((uintptr_t)target.data + step.offset) % STREAM_BYTES == 0;
}

#define TARGET_WRITE(type)                                                           \
    SPECIALISED void target_write_##type##s(struct operand target, struct step step, \
                                            const type *values) {                    \
        char *to = (char *)target.data + step.offset;                                \
        if (target_streams(target, step)) {                                          \
            UNROLLED                                                                 \
            for (size_t v = 0; v < step.vectors; v++)                                \
                type##_stream(to + v * step.bytes, values[v]);                       \
            return;                                                                  \
        }                                                                            \
        UNROLLED                                                                     \
        for (size_t v = 0; v < step.vectors; v++)                                    \
            type##_store(to + v * step.bytes, values[v], step.bytes);                \
    }

TARGET_WRITE(vector)
TARGET_WRITE(half_vector)

SPECIALISED void targets_convert(const struct recipe *recipe, const struct fold *fold,
                                 struct step step, const vector *totals) {
    vector results[BLOCK_VECTORS];
    half_vector halves[BLOCK_VECTORS];
    UNROLLED
    for (size_t v = 0; v < step.vectors; v++) {
        results[v] = recipe->divide ? recipe->divide(totals[v], fold->divisor) : totals[v];
        if (recipe->narrow)
            halves[v] = recipe->narrow(results[v]);
    }
    for (size_t t = 0; t < fold->target_count; t++) {
        struct operand target = fold->targets[t];
        if (target.form == FORM_PARTIAL)
            target_write_vectors(target, step_widened(recipe, step), totals);
        else if (recipe->narrow)
            target_write_half_vectors(target, step, halves);
        else
            target_write_vectors(target, step, results);
    }
}

SPECIALISED void target_deliver(const struct recipe *recipe, struct operand target,
                                struct step step, const vector *totals) {
    if (!recipe->pours || !form_pours(target.form)) {
        target_write_vectors(target, step, totals);
        return;
    }
    vector sums[BLOCK_VECTORS];
    source_read(recipe, (struct operand){target.data, FORM_ELEMENTS}, step, sums);
    UNROLLED
    for (size_t v = 0; v < step.vectors; v++)
        sums[v] = recipe->canonical(recipe->combine(sums[v], totals[v]));
    target_write_vectors(target, step, sums);
}

/* Takes as many steps as fit before `end`, and returns the offset reached. */
SPECIALISED size_t fold_steps(const struct recipe *recipe, struct fold fold, struct step step,
                              size_t end) {
    size_t stride = step.vectors * step.bytes;
    for (; end - step.offset >= stride; step.offset += stride) {
        vector totals[BLOCK_VECTORS];
        sources_combine(recipe, &fold, step, totals);
        if (converts(recipe))
            targets_convert(recipe, &fold, step, totals);
        else
            for (size_t t = 0; t < fold.target_count; t++)
                target_deliver(recipe, fold.targets[t], step, totals);
    }
    return step.offset;
}

SPECIALISED void fold_blocks(const struct recipe *recipe, struct fold fold, size_t begin,
                             size_t end) {
    size_t vector_bytes = VECTOR_BYTES / widening(recipe);
    fold_steps(recipe, fold, (struct step){begin, BLOCK_VECTORS, vector_bytes}, end);
}

/* Steps of a vector, a word and a lane touch no byte beyond the end. */
SPECIALISED void fold_lanes(const struct recipe *recipe, struct fold fold, size_t begin,
                            size_t end) {
    begin = fold_steps(recipe, fold, (struct step){begin, 1, VECTOR_BYTES / widening(recipe)}, end);
    begin = fold_steps(recipe, fold, (struct step){begin, 1, WORD_BYTES / widening(recipe)}, end);
    if (recipe->lane_bytes < WORD_BYTES)
        fold_steps(recipe, fold, (struct step){begin, 1, recipe->lane_bytes}, end);
}

/* Runs fold_blocks or fold_lanes. The commonest shape, two sources and one target, gets a copy of
 * the loop that keeps its pointers in registers. */
#define FOLD_BY_SHAPE(loop, recipe, fold, begin, end)                                     \
    do {                                                                                  \
        if ((fold)->source_count != 2 || (fold)->target_count != 1) {                     \
            loop(recipe, *(fold), begin, end);                                            \
            break;                                                                        \
        }                                                                                 \
        struct operand sources[] = {(fold)->sources[0], (fold)->sources[1]};              \
        struct operand target = (fold)->targets[0];                                       \
        loop(recipe, (struct fold){sources, 2, &target, 1, (fold)->divisor}, begin, end); \
    } while (0)
