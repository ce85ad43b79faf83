#include "tests/reduce/samples.h"

#include <math.h>

static uint64_t random_next(uint64_t *state) {
    return *state = hash_step(*state, 0x5eed);
}

static void float_spoil(colld_type scalar, uint8_t *value, uint64_t dice) {
    static const long double specials[] = {
        0.0L,     -0.0L,     1,         -1,         INFINITY,    -INFINITY,   65504,
        0x1p-24L, 0x1p-133L, 0x1p-149L, 0x1p-1074L, 0x1p-16445L, 0x1.fep127L, 0x1.fp1023L,
    };
    size_t last = MIN(type_bytes(scalar), 10) - 1;
    uint64_t choice = dice / 8;
    if (dice % 8 < 2) {
        number_write(scalar, value, specials[choice % ARRAY_LEN(specials)]);
    } else if (dice % 8 == 2) { /* A NaN with a payload and a sign, which may be signalling. */
        number_write(scalar, value, choice & 1 ? NAN : INFINITY);
        value[0] |= choice >> 8 | 1;
        value[last] |= choice & 0x80;
    } else if (dice % 8 < 6 || scalar == COLLD_LONG_DOUBLE) { /* Close enough in size to round. */
        number_write(scalar, value, (int32_t)choice / 0x1.3p24L);
    }
}

static void integer_spoil(colld_type scalar, uint8_t *value, uint64_t dice) {
    uint64_t top = UINT64_C(1) << (8 * type_bytes(scalar) - 1);
    uint64_t specials[] = {0, 0, 1, 2, UINT64_MAX, top, top - 1};
    if (scalar == COLLD_BOOL)
        *value = dice & 1;
    else if (dice % 2)
        memcpy(value, &specials[dice / 2 % ARRAY_LEN(specials)], type_bytes(scalar));
}

void samples_fill(colld_type type, void *elements, size_t count, uint64_t seed) {
    struct layout layout = layout_of(type);
    uint8_t *bytes = elements;
    for (size_t i = 0; i < count * type_bytes(type); i++)
        bytes[i] = random_next(&seed) >> 32;

    size_t stride = type_bytes(type) / layout.parts;
    for (size_t i = 0; i < count * layout.parts; i++) {
        uint64_t dice = random_next(&seed) >> 16;
        if (scalar_is_float(layout.scalar))
            float_spoil(layout.scalar, bytes + i * stride, dice);
        else
            integer_spoil(layout.scalar, bytes + i * stride, dice);
    }
}

bool reducer_for(struct reducer *reducer, colld_type type, colld_op op, size_t divisor) {
    struct signature signature = {.type = type, .op = op, .element_bytes = type_bytes(type)};
    struct error error;
    if (reducer_init(reducer, &signature, &error) != COLLD_OK)
        return false;
    reducer->divisor = divisor;
    return true;
}

colld_type partial_type(colld_type type) {
    return type == COLLD_FLOAT16 || type == COLLD_BFLOAT16 ? COLLD_FLOAT32 : type;
}

void variant_use(const struct variant *variant) {
    if (!variant->runs_here())
        skip();
    fastest_kernels = variant->kernels;
}

void fold_arrays(const struct reducer *reducer, const void *arrays, size_t source_count,
                 void *result, size_t count) {
    struct operand sources[32];
    assert_true(source_count <= ARRAY_LEN(sources));
    for (size_t s = 0; s < source_count; s++)
        sources[s] =
            (struct operand){(char *)arrays + s * count * reducer->element_bytes, FORM_ELEMENTS};
    reduce_fold(reducer, sources, source_count, &(struct operand){result, FORM_ELEMENTS}, 1, count);
}
