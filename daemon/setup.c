#include "daemon/setup.h"

#include "daemon/service.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct settings NONE;
static const struct settings *recorded = &NONE;
static struct timespec started;

/* Looked up once, since a file system can be slow. */
static char config_file[PATH_MAX];
static char key_files[MAX_KEYS][PATH_MAX];
static char program[PATH_MAX];

/* Links are kept: what matters is the file that a restart would read. */
static void record_path(char to[PATH_MAX], const char *path) {
    char *folder = path[0] == '/' ? NULL : get_current_dir_name();
    snprintf(to, PATH_MAX, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    text_make_printable(to, PATH_MAX);
    free(folder);
}

void setup_record(const struct settings *settings) {
    recorded = settings;
    clock_gettime(CLOCK_REALTIME, &started);
    if (settings->config_file)
        record_path(config_file, settings->config_file);
    for (size_t i = 0; i < settings->key_count; i++)
        record_path(key_files[i], settings->key_files[i]);
    if (realpath("/proc/self/exe", program))
        text_make_printable(program, sizeof program);
}

double setup_time(void) {
    return (double)started.tv_sec + (double)started.tv_nsec / NS_PER_S;
}

/* -1: there is none. */
static json_int_t limit_on(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur <= INT64_MAX
               ? (json_int_t)limit.rlim_cur
               : -1;
}

json_t *setup_report(void) {
    const struct data_ports *ports = &service.card.ports;
    json_t *keys = json_array();
    json_t *listeners = json_array();
    for (size_t i = 0; i < recorded->key_count; i++)
        json_array_append_new(keys, json_string(key_files[i]));
    for (size_t i = 0; i < MAX_LANES && ports->listeners[i]; i++) {
        struct endpoint listener = {ports->address, ports->listeners[i]};
        json_array_append_new(listeners, json_string(endpoint_describe(listener).text));
    }
    return json_pack("{sf sI ss ss so so sI sI}", "started", setup_time(), "uid",
                     (json_int_t)geteuid(), "program", program, "config_file", config_file,
                     "key_files", keys, "data_addresses", listeners, "max_files",
                     limit_on(RLIMIT_NOFILE), "max_locked_bytes", limit_on(RLIMIT_MEMLOCK));
}
