/* colldctl keygen: makes the cluster key. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/etc/colld"
#define SYSTEM_KEY SYSTEM_FOLDER "/key"
#define SYSTEM_USER "colld"

static const char help[] =
    "Usage: colldctl keygen [--owner USER] [FILE]\n"
    "Makes a cluster key, with mode 0600. Make one, and copy it to every node. FILE is by default\n"
    "the systemd service's, " SYSTEM_KEY ". A file that exists is never replaced.\n\n"
    "  --owner USER   Give it to the daemon's user (default: " SYSTEM_USER
    " for the service's key, else you)\n\n"
    "Example: colldctl keygen cluster.key\n";

static int explain_refusal(const char *path) {
    if (errno == EEXIST)
        return cli_fail("%s exists, and is kept; to change the key, first rename it to %s.old",
                        path, path);
    return cli_fail("cannot make %s (%s)%s", path, strerror(errno),
                    errno == EACCES ? "; run this as root, or name another file" : "");
}

/* An `owner` of -1 is this user. */
static int write_key(const char *path, uid_t owner) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return explain_refusal(path);
    unsigned char key[32];
    randombytes_buf(key, sizeof key);
    int status = EXIT_SUCCESS;
    if (fchown(file, owner, (gid_t)-1) != 0)
        status = cli_fail("cannot give %s away (%s); run this as root", path, strerror(errno));
    else if (fchmod(file, 0600) != 0 || write(file, key, sizeof key) != sizeof key ||
             fsync(file) != 0)
        status = cli_fail("cannot write %s (%s)", path, strerror(errno));
    sodium_memzero(key, sizeof key);
    close(file);
    if (status != EXIT_SUCCESS)
        unlink(path);
    return status;
}

static int make_system_key(const struct passwd *owner) {
    if (!owner)
        owner = getpwnam(SYSTEM_USER);
    umask(022);
    if (mkdir(SYSTEM_FOLDER, 0755) != 0 && errno != EEXIST)
        return explain_refusal(SYSTEM_FOLDER);
    if (write_key(SYSTEM_KEY, owner ? owner->pw_uid : (uid_t)-1) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    puts("Made " SYSTEM_KEY ". Next:\n"
         "  scp -p " SYSTEM_KEY " NODE:" SYSTEM_FOLDER "/   for every other node\n"
         "  systemctl restart colld                  on every node\n"
         "  colldctl doctor NODE...");
    return EXIT_SUCCESS;
}

int command_keygen(int argc, char **argv) {
    static const struct option options[] = {{"owner", required_argument, NULL, 'o'}, {0}};
    const struct passwd *owner = NULL;
    while (cli_next_option(argc, argv, "", options, help) != -1) {
        owner = getpwnam(optarg);
        if (!owner)
            return cli_usage_error("there is no user \"%s\"", optarg);
    }
    const char *path = cli_optional_operand(argc, argv);
    if (!path || strcmp(path, SYSTEM_KEY) == 0)
        return make_system_key(owner);
    return write_key(path, owner ? owner->pw_uid : (uid_t)-1);
}
