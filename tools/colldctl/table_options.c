#include "tools/colldctl/table_options.h"

#include "colls/select/parse.h"
#include "tools/colldctl/cli.h"

#include <string.h>

uint64_t option_size(const char *option, const char *text) {
    struct error error;
    struct scanner scanner = scanner_start(text, strlen(text), &error);
    uint64_t bytes;
    if (!scanner_size(&scanner, &bytes) || !scanner_at_end(&scanner))
        exit(
            cli_usage_error("%s takes a size such as 4096, 64K or 2MiB, not \"%s\"", option, text));
    return bytes;
}

enum collective option_collective(const char *text) {
    struct error error;
    struct scanner scanner = scanner_start(text, strlen(text), &error);
    struct rule rule = rule_empty(0);
    if (!parse_collective(&scanner, &rule))
        exit(cli_usage_error("%s", error.text));
    if (rule.scope == SCOPE_ANY || !scanner_at_end(&scanner))
        exit(cli_usage_error("name one collective, not \"%s\"", text));
    return rule.collective;
}

double option_positive(const char *option, const char *text) {
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value >= 1e-6 && value <= 1e6))
        exit(cli_usage_error("%s takes a number above 0, up to a million, not \"%s\"", option,
                             text));
    return value;
}
