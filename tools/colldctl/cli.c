#include "tools/colldctl/cli.h"

#include "proto/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char program[64] = "colldctl";

void cli_set_command(const char *name) {
    snprintf(program, sizeof program, "colldctl %s", name);
}

/* With `speaker` NULL, the line has no prefix. */
static PRINTF_LIKE(3, 0) void print_line(FILE *stream, const char *speaker, const char *format,
                                         va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    text_make_printable(text, sizeof text);
    fprintf(stream, "%s%s%s\n", speaker ? speaker : "", speaker ? ": " : "", text);
}

void cli_print_line(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(stream, NULL, format, arguments);
    va_end(arguments);
}

int cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, program, format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

int cli_usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, program, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program);
    return EXIT_USAGE;
}

int cli_finish(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail("cannot write the output (%s)", strerror(errno));
    return status;
}

/* For an option that the command does not have. Returns an exit status. */
static int answer_other_option(const char *word, const char *help) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        fputs(help, stdout);
    else if (strcmp(word, "--version") == 0)
        puts("colldctl " COLLD_VERSION);
    else
        return cli_usage_error("unknown option %s", word);
    return cli_finish(EXIT_SUCCESS);
}

int cli_next_option(int argc, char **argv, const char *letters, const struct option *options,
                    const char *help) {
    /* A colon, after any plus, silences getopt and has it tell the two kinds of mistake apart. */
    int plus = letters[0] == '+';
    char quiet_letters[64];
    snprintf(quiet_letters, sizeof quiet_letters, "%.*s:%s", plus, letters, letters + plus);

    int first_unread = optind;
    int option = getopt_long(argc, argv, quiet_letters, options, NULL);
    const char *word = argv[optind - 1];
    if (option == ':')
        exit(cli_usage_error("%s needs a value", word));
    if (option != '?')
        return option;
    /* In the middle of a word of several letters, getopt has not moved past that word. */
    bool is_long = optind > first_unread && strncmp(word, "--", 2) == 0;
    exit(answer_other_option(is_long ? word : (char[]){'-', (char)optopt, '\0'}, help));
}

const char *cli_optional_operand(int argc, char **argv) {
    if (optind + 1 < argc)
        exit(cli_usage_error("unexpected argument \"%s\"", argv[optind + 1]));
    return optind < argc ? argv[optind] : NULL;
}

long cli_number(const char *option, const char *text, long lowest, long highest) {
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || end == text || *end || value < lowest || value > highest)
        exit(cli_usage_error("%s takes a whole number from %ld to %ld, not \"%s\"", option, lowest,
                             highest, text));
    return value;
}

int cli_print_json(json_t *value) {
    if (!value)
        return cli_fail("out of memory");
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(value);
    return EXIT_SUCCESS;
}
