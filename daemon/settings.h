/* What can be set, both as an option and in the configuration file. */
#pragma once

#include "daemon/base/node.h"
#include "daemon/net/key.h"

enum setting_id {
    SETTING_SOCKET,
    SETTING_KEY_FILE,
    SETTING_LISTEN,
    SETTING_DEVICE,
    SETTING_DATA_PORTS,
    SETTING_CPUS,
    SETTING_WORKERS,
    SETTING_TABLE,
    SETTING_PEER_TIMEOUT,
    SETTING_LONG_WAIT,
    SETTING_METRICS,
    SETTING_QUIET,
    SETTINGS
};

/* Text that was not given is NULL, except `socket`. */
struct settings {
    const char *config_file;
    const char *socket;
    const char *key_files[MAX_KEYS];
    size_t key_count;
    const char *table;
    const char *device;
    const char *data_ports;
    uint32_t data_port_count;
    const char *cpus;
    struct endpoint listen;
    struct endpoint metrics;
    uint32_t workers; /* 0: as many as suit the node. */
    uint32_t timeout_seconds;
    uint32_t long_wait_seconds;
    bool quiet;
    const char *given[SETTINGS]; /* The last value of each, as text. */
};

extern const char *const setting_names[SETTINGS];

struct settings settings_default(void);

/* Keeps `value`. Returns NULL, or else what the setting takes, such as "a number from 1 to 16". */
const char *settings_apply(struct settings *settings, enum setting_id id, const char *value);

/* Prints those that were given, as a configuration file. */
void settings_print(const struct settings *settings);
