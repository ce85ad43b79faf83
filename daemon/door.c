#include "daemon/door.h"

#include "daemon/base/alloc.h"
#include "daemon/client.h"
#include "daemon/net/acceptor.h"
#include "daemon/service.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define DRAFT_SUFFIX "~"

static struct {
    struct acceptor *acceptor;
    const char *path;
    ino_t inode;
} door;

colld_status door_check_path(const char *path, struct error *error) {
    size_t most = sizeof((struct sockaddr_un){0}).sun_path - sizeof DRAFT_SUFFIX;
    if (!path[0] || strlen(path) > most)
        return error_set(error, COLLD_ERR_INVALID, "--socket takes a path of 1 to %zu bytes", most);
    return COLLD_OK;
}

colld_status door_check(const char *path, struct error *error) {
    struct stat file;
    if (lstat(path, &file) != 0)
        return COLLD_OK;
    if (!S_ISSOCK(file.st_mode))
        return error_set(error, COLLD_ERR_INVALID,
                         "%s exists and is not a socket; choose another path with --socket", path);
    int fd = attach_connect(path, error);
    if (fd < 0)
        return COLLD_OK;
    close(fd);
    return error_set(error, COLLD_ERR_INVALID,
                     "another daemon is running at %s; stop it, or choose another --socket", path);
}

/* Only the last folder is made, as for the default path. */
static void make_folder(const char *path) {
    char *copy = must(strdup(path));
    const char *folder = dirname(copy);
    if (mkdir(folder, 0755) == 0)
        chmod(folder, 0755);
    free(copy);
}

static bool publish(int fd, const char *path) {
    struct sockaddr_un draft = {.sun_family = AF_UNIX};
    struct stat file;
    snprintf(draft.sun_path, sizeof draft.sun_path, "%s" DRAFT_SUFFIX, path);
    if (lstat(draft.sun_path, &file) == 0 && S_ISSOCK(file.st_mode))
        unlink(draft.sun_path);

    mode_t mask = umask(0111);
    bool bound = bind(fd, (struct sockaddr *)&draft, sizeof draft) == 0;
    umask(mask);
    if (!bound)
        return false;
    if (listen(fd, SOMAXCONN) == 0 && lstat(draft.sun_path, &file) == 0 &&
        rename(draft.sun_path, path) == 0) {
        door.inode = file.st_ino;
        return true;
    }
    int cause = errno;
    unlink(draft.sun_path);
    errno = cause;
    return false;
}

colld_status door_open(const char *path, struct error *error) {
    make_folder(path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || !publish(fd, path)) {
        error_set(error, COLLD_ERR_INVALID,
                  "cannot make the socket %s (%s); give --socket a path in a folder that this user "
                  "can write",
                  path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return error->status;
    }
    door.path = path;
    door.acceptor = acceptor_create(service.base, fd, client_accept, client_apologize);
    return COLLD_OK;
}

void door_close(void) {
    struct stat file;
    if (door.path && lstat(door.path, &file) == 0 && file.st_ino == door.inode)
        unlink(door.path);
    acceptor_destroy(door.acceptor);
}
