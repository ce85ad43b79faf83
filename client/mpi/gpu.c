#include "client/mpi/gpu.h"

#include "client/mpi/errors.h"
#include "client/mpi/loaded.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

/* All functions of both runtimes return 0 for success. They are declared here, so that the layer
 * builds without either. */
struct gpu {
    const char *name;
    const char *telltale;
    bool (*bind)(void *library);
    bool (*holds)(const void *address);
    int (*read)(void *host, const void *device, size_t bytes);
    int (*write)(void *device, const void *host, struct rows rows);
    _Atomic bool is_bound;
};

#define BIND(function, library, name) ((function) = dlsym(library, name))

/* CUDA's driver API, which its runtime API also uses. */

enum { CUDA_CONTEXT = 1, CUDA_MEMORY_TYPE = 2, CUDA_ORDINAL = 9 }; /* CUpointer_attribute */
enum { CUDA_HOST_MEMORY = 1, CUDA_DEVICE_MEMORY = 2 };             /* CUmemorytype */

struct cuda_rows { /* CUDA_MEMCPY2D */
    struct {
        size_t x, y;
        int memory_type;
        const void *host, *device, *array;
        size_t pitch;
    } from, to;
    size_t bytes, count;
};

static struct {
    int (*attribute)(void *value, int attribute, uintptr_t address);
    int (*current_context)(void **context);
    int (*find_device)(int *device, int ordinal);
    int (*hold_primary)(void **context, int device);
    int (*drop_primary)(int device);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*copy)(uintptr_t to, uintptr_t from, size_t bytes);
    int (*copy_rows)(const struct cuda_rows *rows);
    int (*synchronize)(void *stream);
} cuda;

static bool cuda_bind(void *library) {
    return BIND(cuda.attribute, library, "cuPointerGetAttribute") &&
           BIND(cuda.current_context, library, "cuCtxGetCurrent") &&
           BIND(cuda.find_device, library, "cuDeviceGet") &&
           BIND(cuda.hold_primary, library, "cuDevicePrimaryCtxRetain") &&
           BIND(cuda.drop_primary, library, "cuDevicePrimaryCtxRelease") &&
           BIND(cuda.push_context, library, "cuCtxPushCurrent_v2") &&
           BIND(cuda.pop_context, library, "cuCtxPopCurrent_v2") &&
           BIND(cuda.copy, library, "cuMemcpy") &&
           BIND(cuda.copy_rows, library, "cuMemcpy2DUnaligned_v2") &&
           BIND(cuda.synchronize, library, "cuStreamSynchronize");
}

static bool cuda_holds(const void *address) {
    unsigned type = 0;
    return cuda.attribute(&type, CUDA_MEMORY_TYPE, (uintptr_t)address) == 0 &&
           type == CUDA_DEVICE_MEMORY;
}

/* A copy needs a context, and the calling thread may have none, or another device's. */
struct cuda_visit {
    void *context;
    int device;
    bool holds_primary;
    bool has_pushed;
};

/* Pooled and mapped memory belongs to no context, so that any will do. */
static struct cuda_visit cuda_enter(const void *memory) {
    struct cuda_visit visit = {0};
    int ordinal;
    cuda.attribute(&visit.context, CUDA_CONTEXT, (uintptr_t)memory);
    if (!visit.context)
        cuda.current_context(&visit.context);
    visit.holds_primary = !visit.context &&
                          cuda.attribute(&ordinal, CUDA_ORDINAL, (uintptr_t)memory) == 0 &&
                          cuda.find_device(&visit.device, ordinal) == 0 &&
                          cuda.hold_primary(&visit.context, visit.device) == 0;
    visit.has_pushed = visit.context && cuda.push_context(visit.context) == 0;
    return visit;
}

static int cuda_leave(struct cuda_visit visit, int error) {
    if (visit.has_pushed)
        cuda.pop_context(&visit.context);
    if (visit.holds_primary)
        cuda.drop_primary(visit.device);
    return error;
}

static int cuda_read(void *host, const void *device, size_t bytes) {
    struct cuda_visit visit = cuda_enter(device);
    return cuda_leave(visit, cuda.copy((uintptr_t)host, (uintptr_t)device, bytes));
}

/* A copy from ordinary memory may return before it is done. */
static int cuda_write(void *device, const void *host, struct rows rows) {
    struct cuda_rows copy = {
        {.memory_type = CUDA_HOST_MEMORY, .host = host, .pitch = rows.pitch},
        {.memory_type = CUDA_DEVICE_MEMORY, .device = device, .pitch = rows.pitch},
        rows.bytes,
        rows.count};
    struct cuda_visit visit = cuda_enter(device);
    int error = rows.count > 1 ? cuda.copy_rows(&copy)
                               : cuda.copy((uintptr_t)device, (uintptr_t)host, rows.bytes);
    return cuda_leave(visit, error ? error : cuda.synchronize(NULL));
}

/* HIP */

enum { HIP_COPY_ANY_WAY = 4, HIP_6 = 60000000 };

struct hip_attributes {
    int memory_type;
    void *others[15]; /* More than any version has. */
};

static struct {
    int (*attributes)(struct hip_attributes *attributes, const void *address);
    int (*take_last_error)(void);
    int (*copy)(void *to, const void *from, size_t bytes, int direction);
    int (*copy_rows)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                     size_t count, int direction);
    int (*synchronize)(void *stream);
    int device_memory; /* Version 6 renumbered hipMemoryType. */
} hip;

static bool hip_bind(void *library) {
    int (*get_version)(int *version), version = 0;
    if (!BIND(get_version, library, "hipRuntimeGetVersion") || get_version(&version) != 0)
        return false;
    hip.device_memory = version >= HIP_6 ? 2 : 1;
    return BIND(hip.attributes, library, "hipPointerGetAttributes") &&
           BIND(hip.take_last_error, library, "hipGetLastError") &&
           BIND(hip.copy, library, "hipMemcpy") && BIND(hip.copy_rows, library, "hipMemcpy2D") &&
           BIND(hip.synchronize, library, "hipStreamSynchronize");
}

static bool hip_holds(const void *address) {
    struct hip_attributes attributes;
    if (hip.attributes(&attributes, address) == 0)
        return attributes.memory_type == hip.device_memory;
    hip.take_last_error(); /* Or the program would find it after its next kernel. */
    return false;
}

static int hip_read(void *host, const void *device, size_t bytes) {
    return hip.copy(host, device, bytes, HIP_COPY_ANY_WAY);
}

static int hip_write(void *device, const void *host, struct rows rows) {
    int error = rows.count > 1 ? hip.copy_rows(device, rows.pitch, host, rows.pitch, rows.bytes,
                                               rows.count, HIP_COPY_ANY_WAY)
                               : hip.copy(device, host, rows.bytes, HIP_COPY_ANY_WAY);
    return error ? error : hip.synchronize(NULL);
}

static struct gpu gpus[] = {
    {"CUDA", "cuPointerGetAttribute", cuda_bind, cuda_holds, cuda_read, cuda_write, false},
    {"HIP", "hipPointerGetAttributes", hip_bind, hip_holds, hip_read, hip_write, false},
};

bool gpu_is_possible;

/* A program often loads its runtime after MPI_Init. */
static void bind_new_runtimes(void) {
    static _Atomic unsigned long long searched;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    unsigned long long loaded = loaded_count();
    if (loaded == searched)
        return;
    pthread_mutex_lock(&lock);
    for (struct gpu *gpu = gpus; gpu < gpus + ARRAY_LEN(gpus); gpu++) {
        void *library = gpu->is_bound ? NULL : loaded_find(gpu->telltale);
        if (library)
            gpu->is_bound = gpu->bind(library);
    }
    searched = loaded;
    pthread_mutex_unlock(&lock);
}

void gpu_init(void) {
    static const char *const drivers[] = {"/dev/nvidiactl", "/dev/nvmap", "/dev/kfd", "/dev/dxg"};
    for (size_t i = 0; i < ARRAY_LEN(drivers); i++)
        gpu_is_possible |= access(drivers[i], F_OK) == 0;
    bind_new_runtimes();
    for (size_t i = 0; i < ARRAY_LEN(gpus); i++)
        gpu_is_possible |= gpus[i].is_bound;
}

const struct gpu *gpu_holding(const void *address) {
    if (!gpu_is_possible)
        return NULL;
    bind_new_runtimes();
    for (const struct gpu *gpu = gpus; gpu < gpus + ARRAY_LEN(gpus); gpu++)
        if (gpu->is_bound && gpu->holds(address))
            return gpu;
    return NULL;
}

static int conclude(const struct gpu *gpu, int error, size_t bytes, const void *device) {
    return error == 0 ? MPI_SUCCESS
                      : error_code(MPI_ERR_BUFFER, "%s cannot copy the %zu bytes at %p (error %d)",
                                   gpu->name, bytes, device, error);
}

int gpu_read(const struct gpu *gpu, void *host, const void *device, size_t bytes) {
    return conclude(gpu, gpu->read(host, device, bytes), bytes, device);
}

int gpu_write(const struct gpu *gpu, void *device, const void *host, struct rows rows) {
    return conclude(gpu, gpu->write(device, host, rows), rows.count * rows.bytes, device);
}
