/* An answer, for people. */
#pragma once

#include <jansson.h>

void answer_print(const json_t *answer);
