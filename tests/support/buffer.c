#include "tests/support/buffer.h"

#include "tests/support/ranks.h"

void *buffer_allocate(colld_group *group, size_t bytes, bool shared) {
    void *buffer = NULL;
    if (shared)
        assert_ok(colld_alloc(group, bytes, &buffer));
    else
        assert_int_equal(posix_memalign(&buffer, CACHE_LINE, bytes), 0);
    return buffer;
}

void buffer_free(void *buffer, bool shared) {
    if (shared)
        assert_ok(colld_free(buffer));
    else
        free(buffer);
}
