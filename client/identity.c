#include "client/identity.h"

#include "client/launcher.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_JOIN_SECONDS = 300 };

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

static colld_status read_variable(const char *name, int *number, struct error *error) {
    const char *text = launcher_variable(name);
    if (!text)
        return error_set(error, COLLD_ERR_INVALID, "%s is not set; every rank needs it", name);
    return read_number(name, text, INT_MAX, number, error);
}

/* A launcher names only a host. Its daemon is taken to have the same port as this host's. */
static void add_port(struct launch *launch) {
    char address[COLLD_ADDRESS_BYTES];
    if (launch->root_host[0] && colld_daemon_address(NULL, address) == COLLD_OK && address[0]) {
        size_t length = strlen(launch->root_host);
        snprintf(launch->root_host + length, sizeof launch->root_host - length, "%s",
                 address + strcspn(address, ":"));
    }
}

/* `identity` borrows its text from `launch`. */
static colld_status read_environment(colld_identity *identity, struct launch *launch,
                                     struct error *error) {
    if (launcher_identify(launch, error) ||
        read_variable(launch->rank_variable, &identity->rank, error) ||
        read_variable(launch->size_variable, &identity->size, error))
        return error->status;
    identity->job = launch->job;
    identity->root = launcher_variable("COLLD_ROOT");
    if (!identity->root) {
        add_port(launch);
        identity->root = launch->root_host;
    }
    return COLLD_OK;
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
        return error_set(
            error, COLLD_ERR_INVALID,
            "the job's root \"%s\" has no IPv4 address (%s); set COLLD_ROOT to a host that has one",
            host, gai_strerror(cause));
    join->root_address = ((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr;
    join->root_port = (uint32_t)port;
    freeaddrinfo(found);
    return COLLD_OK;
}

static colld_status read_timeout(const colld_identity *identity, struct attach_join *join,
                                 struct error *error) {
    const char *text = launcher_variable("COLLD_JOIN_TIMEOUT");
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
    struct launch launch;
    if (!identity && read_environment(&own, &launch, error) != COLLD_OK)
        return error->status;
    if (!own.algorithm)
        own.algorithm = launcher_variable("COLLD_ALGORITHM");

    *join = (struct attach_join){.rank = (uint32_t)own.rank, .size = (uint32_t)own.size};
    if (copy_text(join->job, sizeof join->job, own.job ? own.job : "", "the job's name", error) ||
        copy_text(join->algorithm, sizeof join->algorithm, own.algorithm ? own.algorithm : "",
                  "COLLD_ALGORITHM", error) ||
        read_timeout(&own, join, error) || attach_check_join(join, error))
        return error->status;
    return own.root && own.root[0] ? resolve_root(own.root, join, error) : COLLD_OK;
}

void identity_add_advice(const colld_identity *identity, struct error *error) {
    if (!identity && !launcher_variable("COLLD_ROOT") && error->status == COLLD_ERR_PEER_LOST &&
        strstr(error->text, "cannot reach"))
        error_set(error, error->status,
                  "%s, or if the launcher's host has no daemon, set COLLD_ROOT to one of the job's "
                  "hosts",
                  error->text);
}
