#include "tools/colldctl/doctor/findings.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/json_values.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *colour;
} severities[SEVERITIES] = {{"ok", "\033[32m"}, {"warning", "\033[33m"}, {"problem", "\033[1;31m"}};

static bool wants_colour(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !getenv("NO_COLOR") && terminal &&
           strcmp(terminal, "dumb") != 0;
}

PRINTF_LIKE(5, 0)
static void add(struct findings *findings, enum severity severity, const char *check,
                const char *fix, const char *format, va_list arguments) {
    char text[2 * ERROR_TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    findings->counts[severity]++;
    if (findings->list) {
        json_array_append_new(findings->list, json_pack("{ss ss so ss*}", "check", check, "verdict",
                                                        severities[severity].name, "text",
                                                        printable_json(text), "fix", fix));
        return;
    }
    bool coloured = wants_colour();
    printf("%s%-8s%s", coloured ? severities[severity].colour : "", severities[severity].name,
           coloured ? "\033[0m" : "");
    cli_print_line(stdout, " %-8s %s", check, text);
    if (fix)
        printf("%18sFix: %s\n", "", fix);
    fflush(stdout);
}

void found_good(struct findings *findings, const char *check, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(findings, FINDING_OK, check, NULL, format, arguments);
    va_end(arguments);
}

void found_bad(struct findings *findings, enum severity severity, const char *check,
               const char *fix, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(findings, severity, check, fix, format, arguments);
    va_end(arguments);
}

int findings_conclude(struct findings *findings) {
    int problems = findings->counts[FINDING_PROBLEM];
    int warnings = findings->counts[FINDING_WARNING];
    if (!findings->list)
        printf("\n%d problem%s, %d warning%s\n", problems, problems == 1 ? "" : "s", warnings,
               warnings == 1 ? "" : "s");
    else if (cli_print_json(json_pack("{si si so}", "problems", problems, "warnings", warnings,
                                      "findings", findings->list)) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    return problems > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
