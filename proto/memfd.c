#include "proto/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int close_keeping_errno(int fd) {
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int memfd_make(const char *name, uint64_t bytes) {
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (ftruncate(fd, (off_t)bytes) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return close_keeping_errno(fd);
    return fd;
}

int memfd_from_bytes(const char *name, const void *data, size_t bytes) {
    int fd = memfd_make(name, bytes);
    if (fd >= 0 && pwrite(fd, data, bytes, 0) != (ssize_t)bytes)
        return close_keeping_errno(fd);
    return fd;
}

bool memfd_make_read_only(int fd) {
    return fcntl(fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SEAL) == 0;
}

void *memfd_map(int fd, uint64_t offset, size_t bytes, bool writable) {
    int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
    void *memory = mmap(NULL, bytes, protection, MAP_SHARED, fd, (off_t)offset);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_DONTFORK);
    /* A core dump would fill in every hole of these sparse files. */
    madvise(memory, bytes, MADV_DONTDUMP);
    return memory;
}
