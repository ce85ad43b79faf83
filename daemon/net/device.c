#include "daemon/net/device.h"

#include "daemon/net/sockets.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_usable(const struct ifaddrs *interface) {
    return interface->ifa_addr && interface->ifa_addr->sa_family == AF_INET &&
           (interface->ifa_flags & IFF_UP) && (interface->ifa_flags & IFF_RUNNING);
}

static uint32_t address_of(const struct ifaddrs *interface) {
    return ((const struct sockaddr_in *)interface->ifa_addr)->sin_addr.s_addr;
}

/* The first address of the named interface, which is the one that UCX takes. */
static const struct ifaddrs *find_by_name(const struct ifaddrs *list, const char *name) {
    while (list && !(is_usable(list) && strcmp(list->ifa_name, name) == 0))
        list = list->ifa_next;
    return list;
}

static const struct ifaddrs *find_by_address(const struct ifaddrs *list, uint32_t address) {
    const struct ifaddrs *found = list;
    if (ntohl(address) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
        return find_by_name(list, "lo");
    while (found && !(is_usable(found) && address_of(found) == address))
        found = found->ifa_next;
    return found ? find_by_name(list, found->ifa_name) : NULL;
}

/* Returns how many interfaces there are beside loopback, with their names and the last of them. */
static int survey(const struct ifaddrs *list, const struct ifaddrs **last, char *names,
                  size_t capacity) {
    int count = 0;
    for (const struct ifaddrs *each = list; each; each = each->ifa_next) {
        if ((each->ifa_flags & IFF_LOOPBACK) || each != find_by_name(list, each->ifa_name))
            continue;
        size_t used = strlen(names);
        snprintf(names + used, capacity - used, "%s%s", count++ ? ", " : "", each->ifa_name);
        *last = each;
    }
    return count;
}

static colld_status choose(struct device *device, const struct ifaddrs *list, const char *name,
                           uint32_t listen_address, struct error *error) {
    char names[256] = "";
    const struct ifaddrs *chosen = find_by_name(list, "lo");
    int candidates = survey(list, &chosen, names, sizeof names);
    device->is_rdma = name && strchr(name, ':') && !find_by_name(list, name);

    if (name && !device->is_rdma)
        chosen = find_by_name(list, name);
    else if (listen_address != INADDR_ANY)
        chosen = find_by_address(list, listen_address);
    else if (candidates > 1)
        return error_set(error, COLLD_ERR_INVALID,
                         "this host has several network interfaces (%s); choose one with %s", names,
                         name ? "--listen ADDRESS" : "--device NAME");
    if (!chosen)
        return error_set(error, COLLD_ERR_INVALID,
                         "no running IPv4 interface matches %s; beside lo, this host has: %s",
                         name ? name : "--listen", candidates > 0 ? names : "none");
    snprintf(device->name, sizeof device->name, "%s", name ? name : chosen->ifa_name);
    device->address = address_of(chosen);
    return COLLD_OK;
}

colld_status device_choose(struct device *device, const char *name, uint32_t listen_address,
                           struct error *error) {
    struct ifaddrs *list;
    if (getifaddrs(&list) != 0)
        return error_set(error, COLLD_ERR_RESOURCE, "cannot list the network interfaces (%s)",
                         strerror(errno));
    colld_status status = choose(device, list, name, listen_address, error);
    freeifaddrs(list);
    return status;
}

bool address_is_local(uint32_t address) {
    struct sockaddr_in local = endpoint_socket_address((struct endpoint){address, 0});
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool bound = bind(fd, (struct sockaddr *)&local, sizeof local) == 0;
    close(fd);
    return bound;
}
