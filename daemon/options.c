#include "daemon/options.h"

#include "daemon/base/log.h"
#include "daemon/config.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, FIRST_SETTING = 256 };

#define SYSTEM_CONFIG "/etc/colld/colld.conf"

static const char HELP[] =
    "Usage: colld [OPTION]...\n"
    "       colld --check-config [FILE] [OPTION]...\n"
    "Runs this node's collective offload daemon in the foreground. SIGTERM stops it.\n"
    "\n"
    "  --config FILE       Read settings from this INI file; options override it\n"
    "  --check-config      Check the settings, keys, table and device, print the settings and\n"
    "                      exit. On its own, it checks " SYSTEM_CONFIG "\n"
    "  --socket PATH       Where ranks attach (default: $COLLD_SOCKET, or " DEFAULT_SOCKET ")\n"
    "  --key-file PATH     The cluster key: 32 or more bytes, mode 0600, the same on every node.\n"
    "                      Without it the daemon serves its own node only, and opens no port.\n"
    "                      Give it twice to accept an old and a new key\n"
    "  --listen ADDR:PORT  For other daemons (default: 0.0.0.0:7471). ADDR may be an interface,\n"
    "                      and port 0 picks a free one\n"
    "  --device NAME       The interface or RDMA port for data (default: the only interface)\n"
    "  --data-ports A-B    TCP ports for data, one for each worker (default: any)\n"
    "  --cpus LIST         The cores to run on, such as 0-3,8 (default: any)\n"
    "  --workers N         Threads that move data (default: 1 for each 16 cores, at most 4)\n"
    "  --table FILE        Rules that choose algorithms (default: built in); SIGHUP rereads it\n"
    "  --peer-timeout SECONDS  Until a silent daemon fails its jobs (default: 5)\n"
    "  --long-wait SECONDS     Log a call that has waited this long (default: 30; 0: never)\n"
    "  --metrics ADDR:PORT     Serve Prometheus metrics over HTTP, as at :7470 (default: off)\n"
    "  --quiet             Log only warnings and errors; --quiet=no overrides the file\n"
    "  --help, --version\n"
    "\n"
    "The file has lines such as \"workers = 2\", named as the options from --socket on. Its\n"
    "relative paths start from its own folder. If no key is named, the files key and key.old in\n"
    "that folder are used, where they exist. The systemd service reads " SYSTEM_CONFIG ".\n"
    "\n"
    "The exit status is 0 after SIGTERM or a good check, 2 for a mistake in the options or the\n"
    "file, and 1 if the daemon cannot start for another reason.\n"
    "\n"
    "Example: colld --socket /run/colld/colld.sock --key-file /etc/colld/key\n";

static void apply_setting(struct settings *settings, enum setting_id id, const char *value) {
    const char *wanted = settings_apply(settings, id, value);
    if (!wanted)
        return;
    log_error("--%s takes %s, not \"%s\"; see colld --help", setting_names[id], wanted, value);
    exit(EXIT_USAGE);
}

static void apply(struct options *options, int letter, const char *value) {
    switch (letter) {
    case 'c':
        options->settings.config_file = value;
        break;
    case 'C':
        options->only_checks = true;
        break;
    case 'h':
        fputs(HELP, stdout);
        exit(EXIT_SUCCESS);
    case 'v':
        puts("colld " COLLD_VERSION);
        exit(EXIT_SUCCESS);
    case '?':
        fputs("See colld --help.\n", stderr);
        exit(EXIT_USAGE);
    default:
        apply_setting(&options->settings, letter - FIRST_SETTING, value ? value : "yes");
    }
}

struct options options_parse(int argc, char **argv) {
    struct option known[SETTINGS + 5] = {[SETTINGS] = {"config", required_argument, NULL, 'c'},
                                         {"check-config", no_argument, NULL, 'C'},
                                         {"help", no_argument, NULL, 'h'},
                                         {"version", no_argument, NULL, 'v'}};
    for (int id = 0; id < SETTINGS; id++)
        known[id] = (struct option){setting_names[id],
                                    id == SETTING_QUIET ? optional_argument : required_argument,
                                    NULL, FIRST_SETTING + id};
    struct options options = {.settings = settings_default()};
    struct settings *settings = &options.settings;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        apply(&options, letter, optarg);

    if (options.only_checks && !settings->config_file && optind < argc)
        settings->config_file = argv[optind++];
    else if (options.only_checks && argc == 2)
        settings->config_file = SYSTEM_CONFIG;
    if (optind < argc) {
        log_error("colld takes only options, not \"%s\"; see colld --help", argv[optind]);
        exit(EXIT_USAGE);
    }
    if (settings->config_file && !config_read(settings))
        exit(EXIT_USAGE);
    return options;
}
