#include "daemon/options.h"

#include "daemon/base/log.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const char HELP[] =
    "Usage: colld [OPTION]...\n"
    "Runs this node's collective offload daemon in the foreground. SIGTERM stops it.\n"
    "\n"
    "  --socket PATH       where ranks attach (default: $COLLD_SOCKET, or " DEFAULT_SOCKET ")\n"
    "  --key-file PATH     the cluster key: 32 or more bytes, mode 0600, the same on every node;\n"
    "                      without it the daemon serves its own node only, and opens no port;\n"
    "                      give it twice to accept an old and a new key\n"
    "  --listen ADDR:PORT  for other daemons (default: 0.0.0.0:7471; port 0 picks a free one)\n"
    "  --device NAME       the interface or RDMA port for data (default: the only interface)\n"
    "  --data-ports A-B    TCP ports for data, one for each worker (default: any)\n"
    "  --cpus LIST         the cores to run on, such as 0-3,8 (default: any)\n"
    "  --workers N         threads that move data (default: 1 for each 16 cores, at most 4)\n"
    "  --table FILE        rules that choose algorithms (default: built in); SIGHUP rereads it\n"
    "  --peer-timeout S    seconds until a silent daemon fails its jobs (default: 5)\n"
    "  --long-wait SECONDS log a call that has waited this long (default: 30; 0: never)\n"
    "  --quiet             log only warnings and errors\n"
    "  --help, --version\n"
    "\n"
    "Example:\n"
    "  colld --socket /run/colld/colld.sock --key-file /etc/colld/key\n";

static _Noreturn void reject(const char *option, const char *wanted, const char *given) {
    log_error("%s takes %s, not \"%s\"; see colld --help", option, wanted, given);
    exit(EXIT_USAGE);
}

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

/* Either half may be left out. */
static struct endpoint parse_listen(const char *text) {
    struct endpoint endpoint = {INADDR_ANY, DEFAULT_PORT};
    size_t length = strcspn(text, ":");
    char address[INET_ADDRSTRLEN + 1];
    snprintf(address, sizeof address, "%.*s", (int)length, text);
    if ((length > 0 && inet_pton(AF_INET, address, &endpoint.address) != 1) ||
        (text[length] && !read_number(text + length + 1, '\0', 0, UINT16_MAX, &endpoint.port)))
        reject("--listen", "an IPv4 address and a port, such as 10.0.0.1:7471", text);
    return endpoint;
}

static const char *check_ports(const char *text) {
    uint32_t first;
    uint32_t last;
    const char *rest = read_number(text, '-', 1, UINT16_MAX, &first);
    if (!rest || !read_number(rest, '\0', first, UINT16_MAX, &last))
        reject("--data-ports", "a range such as 7480-7490", text);
    return text;
}

static void apply(struct options *options, int letter, const char *value) {
    switch (letter) {
    case 's':
        options->socket = value;
        break;
    case 'k':
        if (options->key_count == MAX_KEYS)
            reject("--key-file", "two keys at most", value);
        options->key_files[options->key_count++] = value;
        break;
    case 'l':
        options->listen = parse_listen(value);
        break;
    case 'd':
        options->device = value;
        break;
    case 'p':
        options->data_ports = check_ports(value);
        break;
    case 'c':
        options->cpus = value;
        break;
    case 'w':
        if (!read_number(value, '\0', 1, MAX_LANES, &options->workers))
            reject("--workers", "a number from 1 to 16", value);
        break;
    case 't':
        options->table = value;
        break;
    case 'T':
        if (!read_number(value, '\0', 3, 86400, &options->timeout_seconds))
            reject("--peer-timeout", "a number of seconds from 3 to 86400", value);
        break;
    case 'L':
        if (!read_number(value, '\0', 0, 86400, &options->long_wait_seconds))
            reject("--long-wait", "a number of seconds from 0 to 86400", value);
        break;
    case 'q':
        options->quiet = true;
        break;
    case 'h':
        fputs(HELP, stdout);
        exit(EXIT_SUCCESS);
    case 'v':
        puts("colld " COLLD_VERSION);
        exit(EXIT_SUCCESS);
    default:
        fputs("See colld --help.\n", stderr);
        exit(EXIT_USAGE);
    }
}

struct options options_parse(int argc, char **argv) {
    static const struct option known[] = {
        {"socket", required_argument, NULL, 's'},
        {"key-file", required_argument, NULL, 'k'},
        {"listen", required_argument, NULL, 'l'},
        {"device", required_argument, NULL, 'd'},
        {"data-ports", required_argument, NULL, 'p'},
        {"cpus", required_argument, NULL, 'c'},
        {"workers", required_argument, NULL, 'w'},
        {"table", required_argument, NULL, 't'},
        {"peer-timeout", required_argument, NULL, 'T'},
        {"long-wait", required_argument, NULL, 'L'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    const char *socket = getenv("COLLD_SOCKET");
    struct options options = {.socket = socket && socket[0] ? socket : DEFAULT_SOCKET,
                              .listen = {INADDR_ANY, DEFAULT_PORT},
                              .timeout_seconds = 5,
                              .long_wait_seconds = 30};
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        apply(&options, letter, optarg);
    if (optind < argc)
        reject("colld", "only options", argv[optind]);
    return options;
}
