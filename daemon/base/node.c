#include "daemon/base/node.h"

#include <arpa/inet.h>
#include <stdio.h>

struct endpoint_text endpoint_describe(struct endpoint endpoint) {
    char address[INET_ADDRSTRLEN];
    struct endpoint_text result;
    inet_ntop(AF_INET, &endpoint.address, address, sizeof address);
    snprintf(result.text, sizeof result.text, "%s:%u", address, (uint16_t)endpoint.port);
    return result;
}
