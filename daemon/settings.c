#include "daemon/settings.h"

#include "daemon/net/device.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_METRICS_PORT = 7470, DAY_SECONDS = 86400 };

#define ENDPOINT "an IPv4 address or a running interface, and a port, such as "

const char *const setting_names[SETTINGS] = {
    [SETTING_SOCKET] = "socket",
    [SETTING_KEY_FILE] = "key-file",
    [SETTING_LISTEN] = "listen",
    [SETTING_DEVICE] = "device",
    [SETTING_DATA_PORTS] = "data-ports",
    [SETTING_CPUS] = "cpus",
    [SETTING_WORKERS] = "workers",
    [SETTING_TABLE] = "table",
    [SETTING_PEER_TIMEOUT] = "peer-timeout",
    [SETTING_LONG_WAIT] = "long-wait",
    [SETTING_METRICS] = "metrics",
    [SETTING_QUIET] = "quiet",
};

/* Reads a number that ends at `end`. Returns what follows that, or NULL. */
static const char *read_number(const char *text, char end, uint32_t least, uint32_t most,
                               uint32_t *number) {
    char *rest;
    unsigned long value = strtoul(text, &rest, 10);
    if (!isdigit((unsigned char)text[0]) || *rest != end || value < least || value > most)
        return NULL;
    *number = (uint32_t)value;
    return rest + 1;
}

/* An interface's name lets all nodes have the same file. */
static bool read_address(const char *text, uint32_t *address) {
    struct device device;
    struct error unused;
    if (inet_pton(AF_INET, text, address) == 1)
        return true;
    if (device_choose(&device, text, INADDR_ANY, &unused) != COLLD_OK)
        return false;
    *address = device.address;
    return true;
}

/* Either half may be left out. */
static bool read_endpoint(const char *text, uint32_t default_port, struct endpoint *endpoint) {
    size_t length = strcspn(text, ":");
    char address[INET_ADDRSTRLEN + 1];
    snprintf(address, sizeof address, "%.*s", (int)length, text);
    *endpoint = (struct endpoint){INADDR_ANY, default_port};
    return (length == 0 || read_address(address, &endpoint->address)) &&
           (!text[length] || read_number(text + length + 1, '\0', 0, UINT16_MAX, &endpoint->port));
}

static bool read_ports(const char *text, uint32_t *count) {
    uint32_t first;
    uint32_t last;
    const char *rest = read_number(text, '-', 1, UINT16_MAX, &first);
    if (!rest || !read_number(rest, '\0', first, UINT16_MAX, &last))
        return false;
    *count = last - first + 1;
    return true;
}

static bool read_switch(const char *text, bool *is_on) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *is_on = i % 2;
            return true;
        }
    }
    return false;
}

static const char *unless(bool is_good, const char *wanted) {
    return is_good ? NULL : wanted;
}

const char *settings_apply(struct settings *settings, enum setting_id id, const char *value) {
    settings->given[id] = value;
    switch (id) {
    case SETTING_SOCKET:
        settings->socket = value;
        break;
    case SETTING_KEY_FILE:
        if (settings->key_count == MAX_KEYS)
            return "two keys at most";
        settings->key_files[settings->key_count++] = value;
        break;
    case SETTING_LISTEN:
        return unless(read_endpoint(value, DEFAULT_PORT, &settings->listen),
                      ENDPOINT "10.0.0.1:7471 or eth0:7471");
    case SETTING_DEVICE:
        settings->device = value;
        break;
    case SETTING_DATA_PORTS:
        settings->data_ports = value;
        return unless(read_ports(value, &settings->data_port_count), "a range such as 7472-7487");
    case SETTING_CPUS:
        settings->cpus = value;
        break;
    case SETTING_WORKERS:
        return unless(read_number(value, '\0', 1, MAX_LANES, &settings->workers),
                      "a number from 1 to 16");
    case SETTING_TABLE:
        settings->table = value;
        break;
    case SETTING_PEER_TIMEOUT:
        return unless(read_number(value, '\0', 3, DAY_SECONDS, &settings->timeout_seconds),
                      "a number of seconds from 3 to 86400");
    case SETTING_LONG_WAIT:
        return unless(read_number(value, '\0', 0, DAY_SECONDS, &settings->long_wait_seconds),
                      "a number of seconds from 0 to 86400");
    case SETTING_METRICS:
        return unless(value[0] && read_endpoint(value, DEFAULT_METRICS_PORT, &settings->metrics),
                      ENDPOINT "127.0.0.1:7470, or :7470 for all addresses");
    default:
        return unless(read_switch(value, &settings->quiet), "yes or no");
    }
    return NULL;
}

struct settings settings_default(void) {
    const char *socket = getenv("COLLD_SOCKET");
    return (struct settings){.socket = socket && socket[0] ? socket : DEFAULT_SOCKET,
                             .listen = {INADDR_ANY, DEFAULT_PORT},
                             .timeout_seconds = 5,
                             .long_wait_seconds = 30};
}

static void print_setting(enum setting_id id, const char *value) {
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s", value);
    text_make_printable(text, sizeof text);
    printf("%s = %s\n", setting_names[id], text);
}

void settings_print(const struct settings *settings) {
    for (size_t i = 0; i < settings->key_count; i++)
        print_setting(SETTING_KEY_FILE, settings->key_files[i]);
    for (enum setting_id id = 0; id < SETTINGS; id++)
        if (settings->given[id] && id != SETTING_KEY_FILE)
            print_setting(id, settings->given[id]);
}
