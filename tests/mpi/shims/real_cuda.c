/* Memory on a real NVIDIA GPU. It leaves the caller without a context, which is the hardest case
 * for the layer. The driver's functions are declared here, so that no toolkit is needed. */
#include "device.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuCtxSetCurrent(void *context);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamSynchronize(void *stream);
int cuMemAlloc_v2(uintptr_t *buffer, size_t bytes);
int cuMemAllocAsync(uintptr_t *buffer, size_t bytes, void *stream);
int cuMemAllocManaged(uintptr_t *buffer, size_t bytes, unsigned flags);
int cuMemFree_v2(uintptr_t buffer);
int cuMemcpyAsync(uintptr_t to, uintptr_t from, size_t bytes, void *stream);

enum { STREAM_NON_BLOCKING = 1, ATTACH_GLOBAL = 1 };
enum variant { PLAIN, POOLED, MANAGED, IN_OWN_CONTEXT, VARIANTS };

static void *context, *stream;

static void must(int error) {
    if (error == 0)
        return;
    fprintf(stderr, "CUDA's error %d\n", error);
    abort();
}

static void start(bool has_own_context) {
    must(cuInit(0));
    must(has_own_context ? cuCtxCreate_v2(&context, 0, 0) : cuDevicePrimaryCtxRetain(&context, 0));
    must(cuCtxSetCurrent(context));
    must(cuStreamCreate(&stream, STREAM_NON_BLOCKING));
}

static void finish(int error) {
    must(error);
    must(cuStreamSynchronize(stream));
    must(cuCtxSetCurrent(NULL));
}

void *device_allocate(size_t bytes, int variant) {
    uintptr_t buffer;
    variant %= VARIANTS;
    if (!context)
        start(variant == IN_OWN_CONTEXT);
    must(cuCtxSetCurrent(context));
    finish(variant == POOLED    ? cuMemAllocAsync(&buffer, bytes, stream)
           : variant == MANAGED ? cuMemAllocManaged(&buffer, bytes, ATTACH_GLOBAL)
                                : cuMemAlloc_v2(&buffer, bytes));
    return (void *)buffer;
}

void device_free(void *buffer) {
    must(cuCtxSetCurrent(context));
    finish(cuMemFree_v2((uintptr_t)buffer));
}

void device_copy(void *to, const void *from, size_t bytes) {
    must(cuCtxSetCurrent(context));
    finish(cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream));
}
