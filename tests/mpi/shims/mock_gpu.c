/* Stands in for CUDA's driver or, with -DHIP, for HIP. Its memory faults if the host touches it, a
 * copy to it lands only when the stream is synchronised, and CUDA's copies need the right context.
 */
#include "device.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CAPACITY = 64 << 20, INVALID_VALUE = 1, INVALID_CONTEXT = 201 };
enum { HOST_MEMORY = 1, DEVICE_MEMORY = 2 };

static char *device, *contents;
static bool is_pooled; /* Every other buffer is, and then belongs to no context. */

static struct {
    void *to;
    void *copy;
    size_t bytes;
} queued;

__attribute__((constructor)) static void power_on(void) {
    device = mmap(NULL, CAPACITY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    contents = malloc(CAPACITY);
}

static bool is_on_device(const void *address) {
    return (uintptr_t)address - (uintptr_t)device < CAPACITY;
}

static void *reach(const void *address) {
    return is_on_device(address) ? contents + ((const char *)address - device) : (void *)address;
}

static int synchronize(void) {
    if (queued.copy)
        memcpy(queued.to, queued.copy, queued.bytes);
    free(queued.copy);
    queued.copy = NULL;
    return 0;
}

static int copy(void *to, const void *from, size_t bytes) {
    synchronize();
    if (is_on_device(to)) {
        queued.to = reach(to);
        queued.bytes = bytes;
        to = queued.copy = malloc(bytes);
    }
    memcpy(to, reach(from), bytes);
    return 0;
}

static int copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t bytes,
                     size_t rows) {
    if (!is_on_device(to) || is_on_device(from) || bytes > to_pitch || bytes > from_pitch)
        return INVALID_VALUE;
    for (size_t row = 0; row < rows; row++)
        copy(to + row * to_pitch, from + row * from_pitch, bytes);
    return 0;
}

void *device_allocate(size_t bytes, int variant) {
    (void)variant;
    is_pooled = !is_pooled;
    return bytes <= CAPACITY ? device : NULL;
}

void device_free(void *buffer) {
    (void)buffer;
}

void device_copy(void *to, const void *from, size_t bytes) {
    memcpy(reach(to), reach(from), bytes);
}

#ifdef HIP

static int last_error;

int hipRuntimeGetVersion(int *version) {
    *version = 50200000;
    return 0;
}

/* As version 5 does it: the memory type comes first, and 1 is the device's. */
int hipPointerGetAttributes(int *memory_type, const void *address) {
    if (last_error)
        abort(); /* The program would have seen it. */
    *memory_type = 1;
    return last_error = is_on_device(address) ? 0 : INVALID_VALUE;
}

int hipGetLastError(void) {
    int error = last_error;
    last_error = 0;
    return error;
}

int hipMemcpy(void *to, const void *from, size_t bytes, int direction) {
    return direction == 4 ? copy(to, from, bytes) : INVALID_VALUE;
}

int hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                size_t rows, int direction) {
    return direction == 4 ? copy_rows(to, to_pitch, from, from_pitch, bytes, rows) : INVALID_VALUE;
}

int hipStreamSynchronize(void *stream) {
    return stream ? INVALID_VALUE : synchronize();
}

#else

static _Thread_local void *current_context;

enum { CONTEXT = 1, MEMORY_TYPE = 2, DEVICE_ORDINAL = 9, ORDINAL = 3, HANDLE = 103 };

static int primary_holds;

int cuPointerGetAttribute(void *value, int attribute, unsigned long long address) {
    if (!is_on_device((void *)address))
        return INVALID_VALUE;
    if (attribute == CONTEXT)
        *(void **)value = is_pooled ? NULL : &device;
    else if (attribute == MEMORY_TYPE || attribute == DEVICE_ORDINAL)
        *(int *)value = attribute == MEMORY_TYPE ? DEVICE_MEMORY : ORDINAL;
    else
        return INVALID_VALUE;
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = current_context;
    return 0;
}

int cuDeviceGet(int *handle, int ordinal) {
    *handle = HANDLE;
    return ordinal == ORDINAL ? 0 : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(void **context, int handle) {
    if (handle != HANDLE || primary_holds++ > 0)
        abort(); /* Or the last was never released. */
    *context = &device;
    return 0;
}

int cuDevicePrimaryCtxRelease(int handle) {
    if (handle != HANDLE || --primary_holds != 0)
        abort();
    return 0;
}

int cuCtxPushCurrent_v2(void *context) {
    if (current_context)
        abort(); /* The last was never popped. */
    current_context = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    *context = current_context;
    current_context = NULL;
    return 0;
}

int cuMemcpy(unsigned long long to, unsigned long long from, size_t bytes) {
    return current_context == &device ? copy((void *)to, (void *)from, bytes) : INVALID_CONTEXT;
}

/* CUDA_MEMCPY2D, as words. Each side has x, y, type, host, device, array and pitch. */
int cuMemcpy2DUnaligned_v2(const size_t *words) {
    const size_t *from = words, *to = words + 7, *size = words + 14;
    if (current_context != &device)
        return INVALID_CONTEXT;
    if ((int)from[2] != HOST_MEMORY || (int)to[2] != DEVICE_MEMORY)
        return INVALID_VALUE;
    return copy_rows((char *)to[4], to[6], (char *)from[3], from[6], size[0], size[1]);
}

int cuStreamSynchronize(void *stream) {
    return current_context == &device && !stream ? synchronize() : INVALID_CONTEXT;
}

#endif
