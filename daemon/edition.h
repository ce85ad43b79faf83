/* A node's part in giving a group a new table: see rollout.h. */
#pragma once

#include "daemon/control.h"

/* TABLE, with its text, and HOLD and RELEASE. */
void edition_receive(struct link *keeper, uint32_t kind, const struct control_notice *notice,
                     const char *text, size_t bytes);
