/* Options that the commands for tables share. They are spelt as in a table, and a bad one exits
 * with a usage error. */
#pragma once

#include "proto/collective.h"

uint64_t option_size(const char *option, const char *text);
enum collective option_collective(const char *text);
double option_positive(const char *option, const char *text);
