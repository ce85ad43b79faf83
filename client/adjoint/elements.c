#include "client/adjoint/elements.h"

#include "client/adjoint/errors.h"

#include <string.h>

enum { TAKE_BYTES = 8 << 10 }; /* What is zeroed is then still in the nearest cache. */

colld_status elements_check_type(const char *function, colld_type type) {
    if (type == COLLD_FLOAT32 || type == COLLD_FLOAT64)
        return COLLD_OK;
    return ad_error(COLLD_ERR_INVALID,
                    "%s: type %d has no derivative; use COLLD_FLOAT32 or COLLD_FLOAT64, or make "
                    "the plain call",
                    function, type);
}

void elements_copy(colld_type type, void *to, const void *from, size_t count) {
    if (count > 0)
        memcpy(to, from, count * element_bytes(type));
}

void elements_zero(colld_type type, void *elements, size_t count) {
    if (count > 0)
        memset(elements, 0, count * element_bytes(type));
}

void elements_take(colld_type type, void *to, void *from, size_t count) {
    size_t bytes = count * element_bytes(type);
    for (size_t done = 0; done < bytes; done += TAKE_BYTES) {
        size_t piece = bytes - done < TAKE_BYTES ? bytes - done : TAKE_BYTES;
        memcpy((char *)to + done, (char *)from + done, piece);
        memset((char *)from + done, 0, piece);
    }
}

/* It is static because GCC exports a function that has clones. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("avx2", "default")))
#endif
static void
add(colld_type type, void *restrict to, const void *restrict from, size_t count) {
    if (type == COLLD_FLOAT32)
        for (size_t i = 0; i < count; i++)
            ((loose_float *)to)[i] += ((const loose_float *)from)[i];
    else
        for (size_t i = 0; i < count; i++)
            ((loose_double *)to)[i] += ((const loose_double *)from)[i];
}

void elements_add(colld_type type, void *to, const void *from, size_t count) {
    add(type, to, from, count);
}

void elements_divide(colld_type type, void *elements, size_t count, int divisor) {
    for (size_t i = 0; i < count; i++)
        element_set(type, elements, i, element_get(type, elements, i) / divisor);
}

void elements_weigh(colld_type type, void *to, const void *from, const void *weights,
                    size_t count) {
    for (size_t i = 0; i < count; i++)
        element_set(type, to, i,
                    weighted(element_get(type, weights, i), element_get(type, from, i)));
}
