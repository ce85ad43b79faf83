/* What all commands share: options, messages and JSON output. Whatever these print is first made
 * safe for a terminal, so it may include the user's text. */
#pragma once

#include "proto/base.h"

#include <getopt.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 }; /* Beside EXIT_SUCCESS and EXIT_FAILURE. */

/* Names the running command in later messages. */
void cli_set_command(const char *name);

/* Prints one line, adding the newline. */
void cli_print_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both print a line on stderr. They return EXIT_FAILURE and EXIT_USAGE. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1, 2);
int cli_usage_error(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns `status`, or a failure if not all of stdout could be written. */
int cli_finish(int status);

/* getopt_long, except that it answers -h, --help and --version, or reports a bad option, and then
 * exits. `letters` may begin with '+', to stop at the first operand. */
int cli_next_option(int argc, char **argv, const char *letters, const struct option *options,
                    const char *help);

/* The one operand that follows the options, or NULL. More than one exits with a usage error. */
const char *cli_optional_operand(int argc, char **argv);

/* The whole number in `text`. Anything else, or one out of range, exits with a usage error that
 * names `option`. */
long cli_number(const char *option, const char *text, long lowest, long highest);

/* Prints `value` on stdout and releases it. NULL counts as lack of memory. Returns an exit status.
 */
int cli_print_json(json_t *value);
