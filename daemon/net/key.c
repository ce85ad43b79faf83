#include "daemon/net/key.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_KEY_FILE_BYTES = 4096 };

#define HOW_TO_MAKE "make one with: colldctl keygen FILE"

static colld_status read_key(struct key *key, int fd, const char *path, struct error *error) {
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return error_set(error, COLLD_ERR_INVALID, "the key %s is not a regular file", path);
    if (file.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(error, COLLD_ERR_INVALID,
                         "other users can use the key %s (mode %04o); run chmod 600 on it", path,
                         file.st_mode & ALLPERMS);
    if (file.st_size < KEY_BYTES || file.st_size > MAX_KEY_FILE_BYTES)
        return error_set(error, COLLD_ERR_INVALID,
                         "the key %s has %lld bytes, and needs %d to %d; " HOW_TO_MAKE, path,
                         (long long)file.st_size, KEY_BYTES, MAX_KEY_FILE_BYTES);

    uint8_t content[MAX_KEY_FILE_BYTES];
    if (read(fd, content, sizeof content) != file.st_size)
        return error_set(error, COLLD_ERR_INVALID, "cannot read all of the key %s", path);
    crypto_generichash(key->bytes, sizeof key->bytes, content, (size_t)file.st_size, NULL, 0);
    sodium_memzero(content, sizeof content);
    return COLLD_OK;
}

colld_status key_load(struct key *key, const char *path, struct error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(error, COLLD_ERR_INVALID, "cannot open the key %s (%s); %s", path,
                         strerror(errno),
                         errno == ENOENT ? HOW_TO_MAKE : "it must belong to the daemon's user");
    colld_status status = read_key(key, fd, path, error);
    close(fd);
    return status;
}
