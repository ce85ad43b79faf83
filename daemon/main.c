/* Starts the daemon's parts, and stops them. */
#include "daemon/base/alloc.h"
#include "daemon/door.h"
#include "daemon/group.h"
#include "daemon/lane/lanes.h"
#include "daemon/machine.h"
#include "daemon/net/device.h"
#include "daemon/net/guard.h"
#include "daemon/options.h"
#include "daemon/quota.h"
#include "daemon/reload.h"
#include "daemon/rollout.h"
#include "daemon/roster.h"
#include "daemon/service.h"
#include "daemon/wiring.h"

#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static struct keyring keyring;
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

static colld_status start_network(const struct options *options, struct error *error) {
    struct card *card = &service.card;
    struct device device;
    card->node.control = options->listen;
    for (; keyring.count < options->key_count; keyring.count++)
        if (key_load(&keyring.keys[keyring.count], options->key_files[keyring.count], error))
            return error->status;
    if (device_choose(&device, options->device, options->listen.address, error) ||
        links_listen(&card->node.control, error) ||
        guard_start(device.address, 2 * service.timeout_ms, error))
        return error->status;
    struct transport_settings settings = {device.name, device.is_rdma, options->data_ports};
    if (start_lanes(&settings, error) || guard_prove(device.is_rdma ? 0 : card->lane_count, error))
        return error->status;

    card->ports = guard_own_ports();
    if (card->node.control.address == INADDR_ANY)
        card->node.control.address = device.address;
    snprintf(service.transport, sizeof service.transport, "UCX %u.%u %s %s", card->ucx_major,
             card->ucx_minor, device.is_rdma ? "ib" : "tcp", device.name);
    return COLLD_OK;
}

static colld_status start(const struct options *options, struct error *error) {
    service.table = options->table ? table_load(options->table, error) : table_default(error);
    if (!service.table || door_check(options->socket, error) || machine_start(options->cpus, error))
        return error->status;

    struct card *card = &service.card;
    card->node.id = service_new_id();
    card->lane_count = options->workers ? options->workers : machine_default_lanes();
    gethostname(card->node.host, sizeof card->node.host);
    text_make_printable(card->node.host, sizeof card->node.host);
    service.cache_bytes = machine_cache_bytes();
    service.has_key = options->key_count > 0;
    service.timeout_ms = options->timeout_seconds * 1000;
    service.long_wait_ms = options->long_wait_seconds * 1000;
    snprintf(service.transport, sizeof service.transport, "none");

    links_start(service.base, card, &keyring, service.timeout_ms, &link_handlers);
    if (service.has_key ? start_network(options, error) : start_lanes(NULL, error))
        return error->status;
    return door_open(options->socket, error);
}

static void stop(void) {
    struct error why;
    error_set(&why, COLLD_ERR_NO_DAEMON,
              "the daemon on %s was stopped; start colld there, then restart the job",
              service.card.node.host);
    door_close();
    jobs_fail_all(&why);
    clients_clear();
    jobs_clear();
    musters_clear();
    rosters_clear();
    rollout_stop();
    links_stop();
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

static void on_hangup(evutil_socket_t number, short what, void *options) {
    (void)number, (void)what;
    reload_from_file(((const struct options *)options)->table);
}

int main(int argc, char **argv) {
    struct options options = options_parse(argc, argv);
    log_set_quiet(options.quiet);
    prepare_process();
    if (sodium_init() < 0) {
        log_error("libsodium cannot start");
        return EXIT_FAILURE;
    }
    service.base = must(event_base_new());
    struct event *signals[] = {must(evsignal_new(service.base, SIGTERM, on_signal, NULL)),
                               must(evsignal_new(service.base, SIGINT, on_signal, NULL)),
                               must(evsignal_new(service.base, SIGHUP, on_hangup, &options))};
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        evsignal_add(signals[i], NULL);

    struct error error;
    bool started = start(&options, &error) == COLLD_OK;
    if (!started) {
        log_error("%s", error.text);
    } else if (service.has_key) {
        log_info("ready at %s and %s, with %s", options.socket,
                 endpoint_describe(service.card.node.control).text, service.transport);
    } else {
        log_info("ready at %s, for this node only: there is no --key-file", options.socket);
    }
    if (started)
        event_base_dispatch(service.base);

    stop();
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        event_free(signals[i]);
    event_base_free(service.base);
    return started ? EXIT_SUCCESS : EXIT_FAILURE;
}
