/* colldctl bench: turns the command line into the settings of a benchmark. */
#include "colls/select/scanner.h"
#include "tools/colldctl/bench/pattern.h"
#include "tools/colldctl/bench/sweep.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/table_options.h"

#include <string.h>

#define LARGEST_BYTES (UINT64_C(1) << 40)

static const char help[] =
    "Usage: colldctl bench [OPTIONS] [COLLECTIVE...|all]\n"
    "Start it as every rank of a job. It times a range of sizes and checks every result, and\n"
    "rank 0 prints latency and bandwidth. The default collective is allreduce.\n\n"
    "  -b, --min-bytes SIZE  The first size, of a rank's larger buffer (default: 8)\n"
    "  -e, --max-bytes SIZE  The last size (default: 16M)\n"
    "  -f, --factor N        From one size to the next (default: 2)\n"
    "  --type TYPE           int8, int32, int64, float16, bfloat16, float32 (default) or float64\n"
    "  --op OP               sum (default), min or max\n"
    "  --memory KIND         malloc (default), or shared, from colld_alloc\n"
    "  --mode MODE           blocking (default), nonblocking or persistent\n"
    "  --seconds N           The time for each size (default: 0.2)\n"
    "  --calls N             Or the number of timed calls\n"
    "  --json, --csv         Print that instead of a table\n"
    "  --svg FILE            Also plot the results\n\n"
    "The exit status is 1 if any result was wrong.\n\n"
    "Example: colldctl run -n 4 --nodes 2 -- colldctl bench -e 1M --memory shared allgather\n";

static size_t choose(const char *what, const char *const *names, size_t count) {
    struct error error;
    struct scanner scanner = scanner_start(optarg, strlen(optarg), &error);
    size_t index;
    if (!scanner_name(&scanner, what, names, count, &index))
        exit(cli_usage_error("%s", error.text));
    if (!scanner_at_end(&scanner))
        exit(cli_usage_error("expected only %s, not \"%s\"", what, optarg));
    return index;
}

static colld_type choose_type(void) {
    const char *names[ARRAY_LEN(pattern_types)];
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        names[i] = type_name(pattern_types[i]);
    return pattern_types[choose("a type", names, ARRAY_LEN(names))];
}

static colld_op choose_op(void) {
    const char *names[ARRAY_LEN(pattern_ops)];
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        names[i] = op_name(pattern_ops[i]);
    return pattern_ops[choose("an operation", names, ARRAY_LEN(names))];
}

static uint64_t take_size(const char *option) {
    uint64_t bytes = option_size(option, optarg);
    if (bytes < 1 || bytes > LARGEST_BYTES)
        exit(cli_usage_error("%s must be from 1 to 1T, not %s", option, optarg));
    return bytes;
}

static void take_option(struct settings *settings, int option) {
    switch (option) {
    case 'b':
        settings->min_bytes = take_size("--min-bytes");
        break;
    case 'e':
        settings->max_bytes = take_size("--max-bytes");
        break;
    case 'f':
        settings->factor = cli_number("--factor", optarg, 2, MIB);
        break;
    case 't':
        settings->type = choose_type();
        break;
    case 'o':
        settings->op = choose_op();
        break;
    case 'm':
        settings->memory = choose("a kind of memory", memory_names, MEMORIES);
        break;
    case 'M':
        settings->mode = choose("a mode", mode_names, MODES);
        break;
    case 's':
        settings->seconds = option_positive("--seconds", optarg);
        break;
    case 'n':
        settings->calls = (int)cli_number("--calls", optarg, 1, MAX_BENCH_CALLS);
        break;
    case 'g':
        settings->svg_path = optarg;
        break;
    default:
        settings->format = option == 'j' ? FORMAT_JSON : FORMAT_CSV;
    }
}

static void take_collectives(struct settings *settings, int count, char **names) {
    bool wanted[COLLECTIVES] = {[COLL_ALLREDUCE] = count == 0};
    bool wants_all = false;
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], "all") == 0)
            wants_all = true;
        else
            wanted[option_collective(names[i])] = true;
    }
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        if (wants_all || wanted[collective])
            settings->collectives[settings->collective_count++] = collective;
}

int command_bench(int argc, char **argv) {
    static const struct option options[] = {
        {"min-bytes", required_argument, NULL, 'b'},
        {"max-bytes", required_argument, NULL, 'e'},
        {"factor", required_argument, NULL, 'f'},
        {"type", required_argument, NULL, 't'},
        {"op", required_argument, NULL, 'o'},
        {"memory", required_argument, NULL, 'm'},
        {"mode", required_argument, NULL, 'M'},
        {"seconds", required_argument, NULL, 's'},
        {"calls", required_argument, NULL, 'n'},
        {"json", no_argument, NULL, 'j'},
        {"csv", no_argument, NULL, 'c'},
        {"svg", required_argument, NULL, 'g'},
        {0},
    };
    struct settings settings = {.factor = 2, .type = COLLD_FLOAT32, .op = COLLD_SUM, .seconds = .2};
    for (int option; (option = cli_next_option(argc, argv, "b:e:f:", options, help)) != -1;)
        take_option(&settings, option);
    take_collectives(&settings, argc - optind, argv + optind);
    if (settings.max_bytes == 0)
        settings.max_bytes = MAX(settings.min_bytes, 16 * MIB);
    if (settings.min_bytes == 0)
        settings.min_bytes = MIN(settings.max_bytes, 8);
    if (settings.min_bytes > settings.max_bytes)
        return cli_usage_error("--min-bytes is above --max-bytes");
    return sweep_run(&settings);
}
