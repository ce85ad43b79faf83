#include "client/heap.h"

#include "client/last_error.h"
#include "colld.h"
#include "proto/heap_view.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

/* The records are in private memory, where no other process can damage them. */
struct block {
    uint8_t *address; /* NULL while it is free. */
    struct heap *heap;
    uint64_t offset;
    uint64_t bytes;
    uint64_t failures; /* The heap's, when it was allocated. */
    TAILQ_ENTRY(block) by_offset;
    TAILQ_ENTRY(block) among_free;
};
TAILQ_HEAD(blocks, block);

struct heap {
    int fd;
    uint32_t local_rank;
    size_t references; /* The job's, and one for each block in use. */
    uint64_t failures;
    struct heap_view view;
    struct blocks all;
    struct blocks free; /* The unused rest of the heap comes last. */

    /* For heap_find, which takes no lock. */
    _Atomic size_t mapping_count;
    struct {
        uintptr_t base;
        uint64_t bytes;
    } mappings[HEAP_MAPPINGS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks_in_use; /* Of all heaps, by address. */

static int compare_addresses(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct block *)left)->address;
    uintptr_t b = (uintptr_t)((const struct block *)right)->address;
    return (a > b) - (a < b);
}

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

struct heap *heap_create(int fd, uint32_t local_rank) {
    struct heap *heap = calloc(1, sizeof *heap);
    struct block *rest = calloc(1, sizeof *rest);
    int own_fd = heap && rest ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (own_fd < 0) {
        free(heap);
        free(rest);
        return NULL;
    }
    *heap = (struct heap){.fd = own_fd, .local_rank = local_rank, .references = 1};
    *rest = (struct block){.heap = heap, .bytes = HEAP_BYTES};
    TAILQ_INIT(&heap->all);
    TAILQ_INIT(&heap->free);
    TAILQ_INSERT_TAIL(&heap->all, rest, by_offset);
    TAILQ_INSERT_TAIL(&heap->free, rest, among_free);
    return heap;
}

static void drop_reference(struct heap *heap) {
    if (--heap->references > 0)
        return;
    for (struct block *block = TAILQ_FIRST(&heap->all), *next; block; block = next) {
        next = TAILQ_NEXT(block, by_offset);
        free(block);
    }
    heap_view_fini(&heap->view);
    close(heap->fd);
    free(heap);
}

void heap_release(struct heap *heap) {
    pthread_mutex_lock(&lock);
    drop_reference(heap);
    pthread_mutex_unlock(&lock);
}

void heap_stop_reuse(struct heap *heap) {
    pthread_mutex_lock(&lock);
    heap->failures++;
    pthread_mutex_unlock(&lock);
}

static uint8_t *map_block(struct heap *heap, uint64_t offset, uint64_t bytes) {
    uint64_t mapped = heap->view.bytes;
    uint8_t *address = heap_view_reach(&heap->view, heap->fd, heap->local_rank, offset, bytes);
    if (heap->view.bytes != mapped) {
        heap->mappings[heap->mapping_count].base = (uintptr_t)heap->view.base;
        heap->mappings[heap->mapping_count].bytes = heap->view.bytes;
        heap->mapping_count++;
    }
    return address;
}

/* Cuts a block from the front of the first hole that is large enough. */
static uint8_t *carve(struct heap *heap, uint64_t bytes) {
    struct block *hole = TAILQ_FIRST(&heap->free);
    while (hole && hole->bytes < bytes)
        hole = TAILQ_NEXT(hole, among_free);
    struct block *block = hole ? malloc(sizeof *block) : NULL;
    if (!block)
        return NULL;
    *block = (struct block){
        .heap = heap, .offset = hole->offset, .bytes = bytes, .failures = heap->failures};
    block->address = map_block(heap, hole->offset, bytes);
    if (!block->address || !tsearch(block, &blocks_in_use, compare_addresses)) {
        free(block);
        return NULL;
    }

    TAILQ_INSERT_BEFORE(hole, block, by_offset);
    hole->offset += bytes;
    hole->bytes -= bytes;
    if (hole->bytes == 0) {
        TAILQ_REMOVE(&heap->all, hole, by_offset);
        TAILQ_REMOVE(&heap->free, hole, among_free);
        free(hole);
    }
    heap->references++;
    return block->address;
}

colld_status heap_allocate(struct heap *heap, size_t bytes, void **memory, struct error *error) {
    size_t most = MIN((size_t)sysconf(_SC_PHYS_PAGES) * page_bytes(), HEAP_BYTES);
    if (bytes > most)
        return error_set(error, COLLD_ERR_RESOURCE,
                         "cannot allocate %zu bytes: the limit on this node is %zu", bytes, most);
    pthread_mutex_lock(&lock);
    uint8_t *address = carve(heap, round_up(MAX(bytes, 1), CACHE_LINE));
    pthread_mutex_unlock(&lock);
    if (!address)
        return error_set(error, COLLD_ERR_RESOURCE,
                         "cannot allocate %zu bytes of shared memory; check ulimit -v", bytes);

    /* The first to touch a page decides its NUMA node, and pays for it. */
    size_t lead = (uintptr_t)address % page_bytes();
    if (madvise(address - lead, lead + bytes, MADV_POPULATE_WRITE) != 0 && errno == ENOMEM) {
        colld_free(address);
        return error_set(error, COLLD_ERR_RESOURCE, "this node has no room for %zu bytes", bytes);
    }
    *memory = address;
    return COLLD_OK;
}

bool heap_find(const struct heap *heap, const void *buffer, size_t bytes, uint64_t *offset) {
    for (size_t i = heap->mapping_count; i-- > 0;) {
        *offset = (uintptr_t)buffer - heap->mappings[i].base;
        if (range_fits(*offset, bytes, heap->mappings[i].bytes))
            return true;
    }
    return false;
}

/* Makes a free `right` swallow the free block before it. */
static void merge(struct heap *heap, struct block *left, struct block *right) {
    right->offset = left->offset;
    right->bytes += left->bytes;
    TAILQ_REMOVE(&heap->all, left, by_offset);
    TAILQ_REMOVE(&heap->free, left, among_free);
    free(left);
}

/* Returns the hole that the block becomes part of. */
static struct block *make_hole(struct heap *heap, struct block *block) {
    struct block *before = TAILQ_PREV(block, blocks, by_offset);
    struct block *after = TAILQ_NEXT(block, by_offset);
    block->address = NULL;
    TAILQ_INSERT_HEAD(&heap->free, block, among_free);
    if (before && !before->address)
        merge(heap, before, block);
    if (!after || after->address)
        return block;
    merge(heap, block, after);
    return after;
}

/* Gives back the pages of the block that nothing else in use shares. */
static void release_block(struct heap *heap, struct block *block) {
    uint64_t page = page_bytes();
    uint64_t first = block->offset / page;
    uint64_t end = divide_up(block->offset + block->bytes, page);
    const struct block *hole = block->failures == heap->failures ? make_hole(heap, block) : block;
    first = MAX(first, divide_up(hole->offset, page));
    end = MIN(end, (hole->offset + hole->bytes) / page);
    if (first < end)
        fallocate(heap->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)(heap->local_rank * HEAP_BYTES + first * page),
                  (off_t)((end - first) * page));
    drop_reference(heap);
}

colld_status colld_free(void *memory) {
    if (!memory)
        return COLLD_OK;
    struct block key = {.address = memory};
    pthread_mutex_lock(&lock);
    struct block **found = tfind(&key, &blocks_in_use, compare_addresses);
    if (found) {
        struct block *block = *found;
        tdelete(block, &blocks_in_use, compare_addresses);
        release_block(block->heap, block);
    }
    pthread_mutex_unlock(&lock);
    if (!found)
        return FAIL(COLLD_ERR_INVALID, "colld_free: %p is not from colld_alloc, or is already free",
                    memory);
    return COLLD_OK;
}
