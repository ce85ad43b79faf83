#include "tests/mpi/checker.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool uses_gpus;
static void *(*gpu_allocate)(size_t bytes, void **for_host);

/* Ranks take turns to have each runtime, or none. */
void load_gpu(void) {
    static const char *const runtimes[] = {"libmock-cuda.so", "libmock-hip.so", NULL};
    const char *runtime = runtimes[rank % ARRAY_LEN(runtimes)];
    uses_gpus = true;
    if (!runtime)
        return;
    void *library = dlopen(runtime, RTLD_NOW | RTLD_LOCAL);
    CHECK(library && (gpu_allocate = dlsym(library, "mock_allocate")));
}

enum memory_kind choose_memory(int turn) {
    if (uses_gpus)
        return gpu_allocate ? ON_GPU : ORDINARY;
    return turn % 2 ? FROM_MPI : ORDINARY;
}

struct memory memory_create(enum memory_kind kind, size_t bytes) {
    struct memory memory = {.kind = kind, .bytes = bytes};
    if (kind == ORDINARY)
        memory.for_host = malloc(bytes + 1);
    if (kind == FROM_MPI)
        MPI_Alloc_mem((MPI_Aint)bytes + 1, MPI_INFO_NULL, &memory.for_host);
    memory.for_mpi = kind == ON_GPU ? gpu_allocate(bytes, &memory.for_host) : memory.for_host;
    CHECK(memory.for_mpi);
    return memory;
}

void memory_destroy(struct memory memory) {
    if (memory.kind == ORDINARY)
        free(memory.for_host);
    if (memory.kind == FROM_MPI)
        CHECK(MPI_Free_mem(memory.for_host) == MPI_SUCCESS);
}
