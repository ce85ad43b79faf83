/* Starts the daemon's parts, and stops them. */
#include "daemon/base/alloc.h"
#include "daemon/door.h"
#include "daemon/exporter.h"
#include "daemon/lane/lanes.h"
#include "daemon/machine.h"
#include "daemon/net/device.h"
#include "daemon/net/guard.h"
#include "daemon/options.h"
#include "daemon/quota.h"
#include "daemon/reload.h"
#include "daemon/service.h"
#include "daemon/setup.h"
#include "daemon/supervision.h"
#include "daemon/wiring.h"

#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct keyring keyring;
static struct device device;
static bool lanes_are_running;

static void prepare_process(void) {
    /* UCX has put in handlers of its own before main. */
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (size_t i = 0; i < ARRAY_LEN(fatal); i++)
        signal(fatal[i], SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Buffers the size of a chunk come and go all the time, and must not be mapped afresh. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static colld_status start_lanes(const struct transport_settings *settings, struct error *error) {
    lanes_are_running =
        lanes_start(service.base, settings, &lane_handlers, &service.card, error) == COLLD_OK;
    return error->status;
}

/* All that can be done beside a running daemon, and so all that --check-config does. */
static colld_status prepare(const struct settings *settings, struct error *error) {
    service.table = settings->table ? table_load(settings->table, error) : table_default(error);
    if (!service.table || door_check_path(settings->socket, error) ||
        machine_start(settings->cpus, error))
        return error->status;
    service.card.lane_count = settings->workers ? settings->workers : machine_default_lanes();
    service.has_key = settings->key_count > 0;
    if (!service.has_key)
        return COLLD_OK;

    for (; keyring.count < settings->key_count; keyring.count++)
        if (key_load(&keyring.keys[keyring.count], settings->key_files[keyring.count], error))
            return error->status;
    if (settings->data_ports && settings->data_port_count < service.card.lane_count)
        return error_set(error, COLLD_ERR_INVALID,
                         "%u workers need a port each; widen --data-ports, which is %s",
                         service.card.lane_count, settings->data_ports);
    if (device_choose(&device, settings->device, settings->listen.address, error))
        return error->status;
    if (!address_is_local(settings->listen.address))
        return error_set(error, COLLD_ERR_INVALID,
                         "--listen has %s, which is not an address of this host",
                         endpoint_describe(settings->listen).text);
    return COLLD_OK;
}

static colld_status start_network(const struct settings *settings, struct error *error) {
    struct card *card = &service.card;
    card->node.control = settings->listen;
    if (links_listen(&card->node.control, error) ||
        guard_start(device.address, 2 * service.timeout_ms, error))
        return error->status;
    struct transport_settings transport = {device.name, device.is_rdma, settings->data_ports,
                                           2 * settings->timeout_seconds};
    if (start_lanes(&transport, error) || guard_prove(device.is_rdma ? 0 : card->lane_count, error))
        return error->status;

    card->ports = guard_own_ports();
    if (card->node.control.address == INADDR_ANY)
        card->node.control.address = device.address;
    snprintf(service.transport, sizeof service.transport, "UCX %u.%u %s %s", card->ucx_major,
             card->ucx_minor, device.is_rdma ? "ib" : "tcp", device.name);
    return COLLD_OK;
}

static colld_status start(const struct settings *settings, struct error *error) {
    setup_record(settings);
    if (door_check(settings->socket, error) || prepare(settings, error))
        return error->status;

    struct card *card = &service.card;
    card->node.id = service_new_id();
    gethostname(card->node.host, sizeof card->node.host);
    text_make_printable(card->node.host, sizeof card->node.host);
    service.cache_bytes = machine_cache_bytes();
    service.timeout_ms = settings->timeout_seconds * 1000;
    service.long_wait_ms = settings->long_wait_seconds * 1000;
    snprintf(service.transport, sizeof service.transport, "none");

    links_start(service.base, card, &keyring, service.timeout_ms, &link_handlers);
    if (settings->given[SETTING_METRICS] && exporter_start(settings->metrics, error))
        return error->status;
    if (service.has_key ? start_network(settings, error) : start_lanes(NULL, error))
        return error->status;
    return door_open(settings->socket, error);
}

static void stop(void) {
    struct error why;
    error_set(&why, COLLD_ERR_NO_DAEMON,
              "the daemon on %s was stopped; start colld there, then restart the job",
              service.card.node.host);
    supervision_stop();
    door_close();
    exporter_stop();
    wiring_stop(&why);
    if (lanes_are_running)
        lanes_stop();
    quotas_clear();
    machine_stop();
    table_destroy(service.table);
}

static void on_signal(evutil_socket_t number, short what, void *unused) {
    (void)number, (void)what, (void)unused;
    event_base_loopbreak(service.base);
}

static void on_hangup(evutil_socket_t number, short what, void *settings) {
    (void)number, (void)what;
    reload_from_file(((const struct settings *)settings)->table);
}

/* Messages name options, which the reader may know only as lines of the file. */
static int report_failure(const struct settings *settings, const struct error *error) {
    if (settings->config_file && strstr(error->text, "--"))
        log_error("%s (in %s, an option is written NAME = VALUE)", error->text,
                  settings->config_file);
    else
        log_error("%s", error->text);
    return EXIT_FAILURE;
}

static int check(const struct settings *settings) {
    struct error error;
    colld_status status = prepare(settings, &error);
    machine_stop();
    table_destroy(service.table);
    if (status != COLLD_OK)
        return report_failure(settings, &error);
    settings_print(settings);
    if (service.has_key)
        printf("# All is well. Data would go over %s.\n", device.name);
    else
        puts("# All is well. With no key, the daemon would serve this node only.");
    return EXIT_SUCCESS;
}

static void announce(const struct settings *settings) {
    char summary[ERROR_TEXT_BYTES];
    if (service.has_key)
        snprintf(summary, sizeof summary, "ready at %s and %s, with %s", settings->socket,
                 endpoint_describe(service.card.node.control).text, service.transport);
    else
        snprintf(summary, sizeof summary, "ready at %s, for this node only: there is no %s",
                 settings->socket, settings->config_file ? "key" : "--key-file");
    text_make_printable(summary, sizeof summary);
    log_info("%s", summary);
    supervision_start(summary);
}

static int serve(struct settings *settings) {
    service.base = must(event_base_new());
    struct event *signals[] = {must(evsignal_new(service.base, SIGTERM, on_signal, NULL)),
                               must(evsignal_new(service.base, SIGINT, on_signal, NULL)),
                               must(evsignal_new(service.base, SIGHUP, on_hangup, settings))};
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        evsignal_add(signals[i], NULL);

    struct error error;
    int status = EXIT_SUCCESS;
    if (start(settings, &error) == COLLD_OK) {
        announce(settings);
        event_base_dispatch(service.base);
    } else {
        status = report_failure(settings, &error);
    }

    stop();
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        event_free(signals[i]);
    event_base_free(service.base);
    return status;
}

int main(int argc, char **argv) {
    struct options options = options_parse(argc, argv);
    log_set_quiet(options.settings.quiet);
    prepare_process();
    if (sodium_init() < 0) {
        log_error("libsodium cannot start");
        return EXIT_FAILURE;
    }
    return options.only_checks ? check(&options.settings) : serve(&options.settings);
}
