/* The values that ranks put into a trial. Any rank can work out any other's. */
#pragma once

#include "tests/support/trial.h"

/* Writes the first `bytes` of one of a rank's input blocks. */
void inputs_write(const struct trial *trial, int rank, int block, uint8_t *to, size_t bytes);
