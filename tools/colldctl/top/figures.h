/* Works out what `top` shows from a sample of the journals. docs/colldctl.md lists the fields. */
#pragma once

#include "tools/colldctl/report.h"

/* Adds the figures to each job of the report. The rates need the report before it, unless that is
 * NULL. */
void figures_add(json_t *report, const struct report_data *data, const json_t *previous);

/* Removes what only the next report needs. */
void figures_tidy(json_t *report);
