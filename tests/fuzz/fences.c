/* AddressSanitizer knows nothing of mappings, and the kernel packs them side by side. These put an
 * inaccessible stretch on each side of shared memory, so that leaving it is a crash. */
#include "proto/memfd.h"
#include "tests/fuzz/fuzzer.h"

#include <sys/mman.h>

#define FENCE_BYTES (64 * MIB)

STAND_IN(memfd_map);
STAND_IN(munmap);
REAL(munmap);

void *stand_in_memfd_map(int fd, uint64_t offset, size_t bytes, bool writable) {
    uint8_t *plot = mmap(NULL, bytes + 2 * FENCE_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (plot == MAP_FAILED)
        return NULL;
    void *memory = mmap(plot + FENCE_BYTES, bytes, PROT_READ | (writable ? PROT_WRITE : 0),
                        MAP_SHARED | MAP_FIXED, fd, (off_t)offset);
    assert(memory != MAP_FAILED);
    return memory;
}

int stand_in_munmap(void *memory, size_t bytes) {
    return real_munmap((uint8_t *)memory - FENCE_BYTES, bytes + 2 * FENCE_BYTES);
}
