#include "client/identity.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_JOIN_SECONDS = 300 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static colld_status read_number(const char *what, const char *text, long most, int *number,
                                struct error *error) {
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")] || value < 0 || value > most)
        return error_set(error, COLLD_ERR_INVALID, "%s is \"%s\"; give a number from 0 to %ld",
                         what, text, most);
    *number = (int)value;
    return COLLD_OK;
}

static colld_status read_environment(colld_identity *identity, struct error *error) {
    static const char *const required[] = {"COLLD_JOB", "COLLD_RANK", "COLLD_SIZE"};
    const char *values[ARRAY_LEN(required)];
    for (size_t i = 0; i < ARRAY_LEN(required); i++) {
        values[i] = variable(required[i]);
        if (!values[i])
            return error_set(error, COLLD_ERR_INVALID,
                             "%s is not set; start the program with colldctl run, or set "
                             "COLLD_JOB, COLLD_RANK and COLLD_SIZE",
                             required[i]);
    }
    identity->job = values[0];
    identity->root = variable("COLLD_ROOT");
    if (read_number(required[1], values[1], INT_MAX, &identity->rank, error) != COLLD_OK)
        return error->status;
    return read_number(required[2], values[2], INT_MAX, &identity->size, error);
}

static colld_status copy_text(char *to, size_t capacity, const char *text, const char *what,
                              struct error *error) {
    if (strlen(text) >= capacity)
        return error_set(error, COLLD_ERR_INVALID, "%s is longer than %zu bytes; shorten it", what,
                         capacity - 1);
    memcpy(to, text, strlen(text) + 1);
    return COLLD_OK;
}

/* The rank looks the name up, so that a slow name service never holds up the daemon. */
static colld_status resolve_root(const char *root, struct attach_join *join, struct error *error) {
    char host[NI_MAXHOST];
    int port = DEFAULT_PORT;
    if (copy_text(host, sizeof host, root, "the job's root", error) != COLLD_OK)
        return error->status;
    char *colon = strrchr(host, ':');
    if (colon) {
        *colon = '\0';
        if (read_number("the port of the job's root", colon + 1, UINT16_MAX, &port, error))
            return error->status;
    }
    if (port == 0)
        return error_set(error, COLLD_ERR_INVALID, "the job's root, %s, needs a port above 0",
                         root);

    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int cause = getaddrinfo(host, NULL, &hints, &found);
    if (cause != 0)
        return error_set(error, COLLD_ERR_INVALID,
                         "the job's root \"%s\" has no IPv4 address (%s); check COLLD_ROOT", host,
                         gai_strerror(cause));
    join->root_address = ((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr;
    join->root_port = (uint32_t)port;
    freeaddrinfo(found);
    return COLLD_OK;
}

static colld_status read_timeout(const colld_identity *identity, struct attach_join *join,
                                 struct error *error) {
    const char *text = variable("COLLD_JOIN_TIMEOUT");
    int seconds = 0;
    if (identity->timeout_ms < 0)
        return error_set(error, COLLD_ERR_INVALID, "timeout_ms is negative");
    if (text && read_number("COLLD_JOIN_TIMEOUT", text, INT_MAX / 1000, &seconds, error))
        return error->status;
    int fallback_ms = (seconds > 0 ? seconds : DEFAULT_JOIN_SECONDS) * 1000;
    join->timeout_ms = (uint32_t)(identity->timeout_ms > 0 ? identity->timeout_ms : fallback_ms);
    return COLLD_OK;
}

colld_status identity_read(const colld_identity *identity, struct attach_join *join,
                           struct error *error) {
    colld_identity own = identity ? *identity : (colld_identity){0};
    if (!identity && read_environment(&own, error) != COLLD_OK)
        return error->status;
    if (!own.algorithm)
        own.algorithm = variable("COLLD_ALGORITHM");

    *join = (struct attach_join){.rank = (uint32_t)own.rank, .size = (uint32_t)own.size};
    if (copy_text(join->job, sizeof join->job, own.job ? own.job : "", "the job's name", error) ||
        copy_text(join->algorithm, sizeof join->algorithm, own.algorithm ? own.algorithm : "",
                  "COLLD_ALGORITHM", error) ||
        read_timeout(&own, join, error) || attach_check_join(join, error))
        return error->status;
    return own.root && own.root[0] ? resolve_root(own.root, join, error) : COLLD_OK;
}
