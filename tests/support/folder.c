#include "tests/support/folder.h"

#include "tests/support/process.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static int remove_tree(const struct path *path) {
    return nftw(path->text, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* The test and all its children hold the pipe open, so it closes when the last of them is gone. */
static void start_janitor(struct folder *folder) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    folder->janitor = process_fork();
    if (folder->janitor == 0) {
        prctl(PR_SET_PDEATHSIG, 0);
        setsid();
        close(ends[1]);
        char nothing;
        _exit(read(ends[0], &nothing, 1) != 0 || remove_tree(&folder->path) != 0);
    }
    close(ends[0]);
    folder->lifeline = ends[1];
}

void folder_init(struct folder *folder, uid_t owner) {
    /* Bazel's own folder is too deep for a socket's path, and closed to other users. */
    *folder = (struct folder){.path = {"/tmp/colld-test-XXXXXX"}, .owner = owner};
    assert_non_null(mkdtemp(folder->path.text));
    start_janitor(folder);
    assert_int_equal(chmod(folder->path.text, 0711), 0);
    assert_int_equal(chown(folder->path.text, owner, -1), 0);
}

void folder_fini(struct folder *folder) {
    int result = remove_tree(&folder->path);
    process_kill(folder->janitor);
    close(folder->lifeline);
    assert_int_equal(result, 0);
}

struct path folder_path(const struct folder *folder, const char *name) {
    struct path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", folder->path.text, name);
    assert_in_range(length, 0, sizeof path.text - 1);
    return path;
}

struct path folder_write(const struct folder *folder, const char *name, mode_t mode,
                         const void *data, size_t bytes) {
    struct path path = folder_path(folder, name);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, mode);
    assert_true(fd >= 0);
    assert_int_equal(write(fd, data, bytes), bytes);
    assert_int_equal(fchown(fd, folder->owner, -1), 0);
    close(fd);
    return path;
}

char *file_read(const char *path, size_t *bytes) {
    FILE *file = fopen(path, "re");
    if (!file)
        fail_msg("cannot open %s", path);
    char *content;
    size_t length;
    FILE *copy = open_memstream(&content, &length);
    char piece[4096];
    for (size_t got; (got = fread(piece, 1, sizeof piece, file)) > 0;)
        fwrite(piece, 1, got, copy);
    fclose(copy);
    fclose(file);
    if (bytes)
        *bytes = length;
    return content;
}
