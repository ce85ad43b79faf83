/* The two ends of a council. Each tells all who wait, destroys it, and may destroy the job. */
#pragma once

#include "daemon/sitting.h"

void closing_decide(struct council *council);

/* This node's side cannot go on. */
void closing_drop_out(struct council *council);
