/* One line to standard error for each event. Any thread may log. */
#pragma once

#include "proto/base.h"

void log_set_quiet(bool quiet);
void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const char *format, ...) PRINTF_LIKE(1, 2);
