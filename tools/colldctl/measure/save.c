#include "tools/colldctl/measure/save.h"

#include "tools/colldctl/cli.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int refuse(const char *path, int cause) {
    return cli_fail("cannot write %s (%s)", path, strerror(cause));
}

/* Beside the file, since a rename does not cross file systems. */
static FILE *open_draft(const char *path, char draft[PATH_MAX]) {
    if (snprintf(draft, PATH_MAX, "%s.%d.draft", path, getpid()) < PATH_MAX)
        return fopen(draft, "wxe");
    errno = ENAMETOOLONG;
    return NULL;
}

int save_check(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return cli_fail("cannot replace %s, which is not a regular file", path);
    char draft[PATH_MAX];
    FILE *stream = open_draft(path, draft);
    if (!stream)
        return refuse(path, errno);
    unlink(draft);
    fclose(stream);
    return EXIT_SUCCESS;
}

static int write_and_rename(const char *path, save_writer *write, const void *context) {
    char draft[PATH_MAX];
    FILE *stream = open_draft(path, draft);
    if (!stream)
        return refuse(path, errno);
    write(stream, context);
    bool saved = fflush(stream) == 0 && !ferror(stream) && fsync(fileno(stream)) == 0 &&
                 rename(draft, path) == 0;
    int cause = errno;
    fclose(stream);
    if (saved)
        return EXIT_SUCCESS;
    unlink(draft);
    return refuse(path, cause);
}

/* Signals wait, so that an interruption leaves no draft behind. */
int save(const char *path, save_writer *write, const void *context) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = write_and_rename(path, write, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}
