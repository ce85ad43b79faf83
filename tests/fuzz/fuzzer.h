/* What every fuzzer has. */
#pragma once

#include "proto/base.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* Declares stand_in_NAME, which gets the calls to NAME from other files if BUILD says so. */
#define STAND_IN(name) __typeof__(name) stand_in_##name __asm__("__wrap_" #name)

/* Declares real_NAME, by which a stand-in reaches the function that it stands in for. */
#define REAL(name) __typeof__(name) real_##name __asm__("__real_" #name)
