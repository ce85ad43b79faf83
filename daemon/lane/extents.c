#include "daemon/lane/extents.h"

#include "daemon/base/alloc.h"

void extents_add(struct extents *extents, struct extent extent) {
    if (extent.bytes == 0)
        return;
    extents->bytes += extent.bytes;
    struct extent *last = extents->count > 0 ? &extents->list[extents->count - 1] : NULL;
    if (last && last->data + last->bytes == extent.data) {
        last->bytes += extent.bytes;
        return;
    }
    if (!extents->list || extents->count == extents->capacity) {
        extents->capacity = MAX(2 * extents->capacity, 16);
        extents->list = must(reallocarray(extents->list, extents->capacity, sizeof extent));
    }
    extents->list[extents->count++] = extent;
}

void extents_fini(struct extents *extents) {
    free(extents->list);
}

struct cursor {
    const struct extents *extents;
    size_t index;
    size_t offset;
};

/* Takes the longest stretch that is contiguous in every list. Returns 0 at the end. */
static size_t next_stretch(struct cursor *cursors, size_t count, struct operand *stretches) {
    size_t bytes = SIZE_MAX;
    for (struct cursor *cursor = cursors; cursor < cursors + count; cursor++) {
        if (cursor->index == cursor->extents->count)
            return 0;
        bytes = MIN(bytes, cursor->extents->list[cursor->index].bytes - cursor->offset);
    }
    for (struct cursor *cursor = cursors; cursor < cursors + count; cursor++) {
        struct extent extent = cursor->extents->list[cursor->index];
        enum form form = cursor->extents->streamed ? FORM_STREAMED : FORM_PARTIAL;
        stretches[cursor - cursors] = (struct operand){extent.data + cursor->offset, form};
        cursor->offset += bytes;
        if (cursor->offset == extent.bytes)
            *cursor = (struct cursor){cursor->extents, cursor->index + 1, 0};
    }
    return bytes;
}

void extents_copy(const struct extents *to, const struct extents *from) {
    struct cursor cursors[] = {{.extents = to}, {.extents = from}};
    struct operand at[ARRAY_LEN(cursors)];
    for (size_t bytes; (bytes = next_stretch(cursors, ARRAY_LEN(cursors), at));)
        if (at[0].data != at[1].data)
            copy_bulk(at[0], at[1].data, bytes);
}

void extents_reduce(const struct reducer *reducer, const struct extents *to,
                    const struct extents *left, const struct extents *right) {
    struct cursor cursors[] = {{.extents = to}, {.extents = left}, {.extents = right}};
    struct operand at[ARRAY_LEN(cursors)];
    for (size_t bytes; (bytes = next_stretch(cursors, ARRAY_LEN(cursors), at));)
        reduce_fold(reducer, &at[1], 2, &at[0], 1, bytes / reducer->partial_bytes);
}
