/* One rank's part in a benchmark: every size of every collective that was asked for. */
#pragma once

#include "tools/colldctl/bench/settings.h"

/* Returns an exit status. */
int sweep_run(const struct settings *settings);
