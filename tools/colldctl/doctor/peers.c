#include "tools/colldctl/allocate.h"
#include "tools/colldctl/doctor/checks.h"
#include "tools/colldctl/doctor/parallel.h"
#include "tools/colldctl/report.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3 };

struct probe {
    const json_t *daemon;
    const char *closed; /* The first of its data ports that cannot be reached. */
    int cause;
};

/* Returns 0 or an errno. The daemon there hangs up on a stranger, but only after the handshake. */
static int knock(const char *endpoint) {
    char host[INET_ADDRSTRLEN];
    size_t length = strcspn(endpoint, ":");
    snprintf(host, sizeof host, "%.*s", (int)length, endpoint);
    struct sockaddr_in address = {.sin_family = AF_INET};
    if (!endpoint[length] || inet_pton(AF_INET, host, &address.sin_addr) != 1)
        return EINVAL;
    address.sin_port = htons((uint16_t)strtoul(endpoint + length + 1, NULL, 10));

    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    int cause = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
    close(fd);
    return cause == EINPROGRESS ? ETIMEDOUT : cause;
}

static const json_t *data_addresses_of(const json_t *daemon) {
    return json_object_get(json_object_get(daemon, "setup"), "data_addresses");
}

static void run_probe(void *argument) {
    struct probe *probe = argument;
    const json_t *addresses = data_addresses_of(probe->daemon);
    for (size_t i = 0; i < json_array_size(addresses) && !probe->closed; i++) {
        const char *address = json_string_value(json_array_get(addresses, i));
        probe->cause = address ? knock(address) : 0;
        if (probe->cause)
            probe->closed = address;
    }
}

static void report_probe(struct findings *findings, const struct probe *probe, const json_t *own) {
    const json_t *peer = probe->daemon;
    const char *host = text_field(peer, "host");
    const char *address = text_field(peer, "address");
    const char *version = text_field(peer, "version");
    if (strcmp(text_field(peer, "response"), "given") != 0)
        found_bad(findings, FINDING_WARNING, "peer", "run colldctl doctor there", "%s at %s is %s",
                  host, address, text_field(peer, "response"));
    else if (daemon_uses_rdma(peer) != daemon_uses_rdma(own))
        found_bad(findings, FINDING_PROBLEM, "peer", "give every node the same kind of device",
                  "%s uses %s, and this node %s", host, text_field(peer, "transport"),
                  text_field(own, "transport"));
    else if (strncmp(address, "127.", 4) == 0 &&
             strncmp(text_field(own, "address"), "127.", 4) != 0)
        found_bad(findings, FINDING_PROBLEM, "peer", "set device there to the cluster's interface",
                  "%s gives its address as %s, which no other host can reach", host, address);
    else if (probe->closed)
        found_bad(findings, FINDING_PROBLEM, "peer",
                  "let its data-ports through the firewalls, and check its device",
                  "the data port of %s, %s, cannot be reached (%s)", host, probe->closed,
                  strerror(probe->cause));
    else if (strcmp(version, text_field(own, "version")) != 0)
        found_bad(findings, FINDING_WARNING, "peer", "upgrade and restart the older daemon",
                  "%s has version %s, and this node %s", host, version, text_field(own, "version"));
    else
        found_good(findings, "peer", "%s at %s has this version, and %s", host, address,
                   daemon_uses_rdma(peer) ? "uses RDMA, which is not tried"
                                          : "its data ports can be reached");
}

static void probe_all(struct findings *findings, const json_t *daemons, const json_t *own) {
    struct probe *probes = must_allocate(json_array_size(daemons), sizeof *probes);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(daemons); i++) {
        const json_t *daemon = json_array_get(daemons, i);
        if (strcmp(text_field(daemon, "address"), text_field(own, "address")) != 0)
            probes[count++].daemon = daemon;
    }
    in_parallel(run_probe, probes, count, sizeof *probes);
    for (size_t i = 0; i < count; i++)
        report_probe(findings, &probes[i], own);
    free(probes);
}

void check_peers(struct findings *findings, const json_t *report) {
    struct error error;
    json_t *cluster = cluster_fetch(PATIENCE_SECONDS * 1000, &error);
    if (cluster)
        probe_all(findings, json_object_get(cluster, "daemons"), report);
    else
        found_bad(findings, FINDING_PROBLEM, "peer", NULL, "%s", error.text);
    json_decref(cluster);
}
