#include "proto/heap_view.h"

#include "proto/memfd.h"

#include <stdlib.h>
#include <sys/mman.h>

#define GRANULE_BYTES (256 * KIB)

static bool grow(struct heap_view *view, int fd, uint32_t local_rank, uint64_t needed) {
    size_t mapping = 0;
    while (heap_mapping_bytes(mapping) < needed)
        mapping++;
    uint64_t bytes = heap_mapping_bytes(mapping);
    if (!budget_take(view->budget, bytes))
        return false;
    uint8_t *warm = calloc(bytes / GRANULE_BYTES, 1);
    uint8_t *base = warm ? memfd_map(fd, local_rank * HEAP_BYTES, bytes, true) : NULL;
    if (!base) {
        free(warm);
        budget_give_back(view->budget, bytes);
        return false;
    }
    free(view->warm);
    view->warm = warm;
    view->base = view->mappings[mapping] = base;
    view->bytes = bytes;
    return true;
}

uint8_t *heap_view_reach(struct heap_view *view, int fd, uint32_t local_rank, uint64_t offset,
                         uint64_t bytes) {
    if (!range_fits(offset, bytes, HEAP_BYTES))
        return NULL;
    if ((!view->base || offset + bytes > view->bytes) &&
        !grow(view, fd, local_rank, offset + bytes))
        return NULL;
    return view->base + offset;
}

void heap_view_warm(struct heap_view *view, const uint8_t *buffer, uint64_t bytes,
                    uint64_t *allowance_bytes) {
    uint64_t offset = (uintptr_t)buffer - (uintptr_t)view->base;
    if (!range_fits(offset, bytes, view->bytes))
        return;
    /* Whole granules only: the pages round the buffer may not exist, and must not be made. */
    uint64_t end = (offset + bytes) / GRANULE_BYTES;
    for (uint64_t granule = divide_up(offset, GRANULE_BYTES); granule < end; granule++) {
        if (view->warm[granule])
            continue;
        if (*allowance_bytes < GRANULE_BYTES)
            return;
        *allowance_bytes -= GRANULE_BYTES;
        madvise(view->base + granule * GRANULE_BYTES, GRANULE_BYTES, MADV_POPULATE_READ);
        view->warm[granule] = true;
    }
}

void heap_view_fini(struct heap_view *view) {
    for (size_t mapping = 0; mapping < HEAP_MAPPINGS; mapping++) {
        if (!view->mappings[mapping])
            continue;
        munmap(view->mappings[mapping], heap_mapping_bytes(mapping));
        budget_give_back(view->budget, heap_mapping_bytes(mapping));
    }
    free(view->warm);
}
