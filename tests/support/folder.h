/* A temporary folder that goes away even if the test is killed. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct path {
    char text[64];
};

struct folder {
    struct path path;
    uid_t owner; /* Of the folder and of what is put in it. Other users can pass through. */
    pid_t janitor;
    int lifeline;
};

void folder_init(struct folder *folder, uid_t owner);
void folder_fini(struct folder *folder);

struct path folder_path(const struct folder *folder, const char *name);
struct path folder_write(const struct folder *folder, const char *name, mode_t mode,
                         const void *data, size_t bytes);

/* The whole of a file, with a terminator after it. The caller frees it. `bytes` may be NULL. */
char *file_read(const char *path, size_t *bytes);
