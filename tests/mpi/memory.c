#include "tests/mpi/checker.h"
#include "tests/mpi/shims/device.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool uses_gpus;
static void *runtime;

#define DEVICE(function) ((__typeof__(&(function)))dlsym(runtime, #function))

static void load_gpu(const char *library) {
    uses_gpus = true;
    CHECK(!library || (runtime = dlopen(library, RTLD_NOW | RTLD_LOCAL)));
}

/* Ranks take turns to have each runtime, or none. */
void load_mock_gpu(void) {
    static const char *const libraries[] = {"libmock-cuda.so", "libmock-hip.so", NULL};
    load_gpu(libraries[rank % ARRAY_LEN(libraries)]);
}

void load_real_gpu(void) {
    load_gpu("libreal-cuda.so");
}

enum memory_kind choose_memory(int turn) {
    if (uses_gpus)
        return runtime ? ON_GPU : ORDINARY;
    return turn % 2 ? FROM_MPI : ORDINARY;
}

struct memory memory_create(enum memory_kind kind, size_t bytes) {
    struct memory memory = {.kind = kind, .bytes = bytes};
    if (kind == FROM_MPI)
        MPI_Alloc_mem((MPI_Aint)bytes + 1, MPI_INFO_NULL, &memory.for_host);
    else
        memory.for_host = malloc(bytes + 1);
    memory.for_mpi = kind == ON_GPU ? DEVICE(device_allocate)(bytes + 1, rank) : memory.for_host;
    CHECK(memory.for_host && memory.for_mpi);
    return memory;
}

void memory_destroy(struct memory memory) {
    if (memory.kind == ON_GPU)
        DEVICE(device_free)(memory.for_mpi);
    if (memory.kind == FROM_MPI)
        CHECK(MPI_Free_mem(memory.for_host) == MPI_SUCCESS);
    else
        free(memory.for_host);
}

void memory_send_to_mpi(const struct memory *memory) {
    if (memory->kind == ON_GPU)
        DEVICE(device_copy)(memory->for_mpi, memory->for_host, memory->bytes);
}

void memory_fetch_for_host(const struct memory *memory) {
    if (memory->kind == ON_GPU)
        DEVICE(device_copy)(memory->for_host, memory->for_mpi, memory->bytes);
}
