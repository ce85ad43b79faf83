/* What the verifier found, and where. */
#pragma once

#include "proto/base.h"

enum verdict {
    VERDICT_PROVEN,
    VERDICT_MALFORMED,
    VERDICT_RACE,
    VERDICT_FOREIGN_BLOCK,
    VERDICT_UNMATCHED,
    VERDICT_SHAPES_DIFFER,
    VERDICT_DEADLOCK,
    VERDICT_UNWRITTEN,
    VERDICT_INPUT_OVERWRITTEN,
    VERDICT_WRONG_RESULT,
    VERDICT_OUT_OF_ORDER,
    VERDICT_RANKS_DIFFER,
    VERDICT_LEAVES_EARLY,
    VERDICT_OUT_OF_MEMORY,
    VERDICTS
};

struct finding {
    enum verdict verdict;
    char text[160];
};

const char *verdict_name(enum verdict verdict);

/* Both return false, which is what a failed check returns. */
bool finding_set(struct finding *finding, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool finding_out_of_memory(struct finding *finding);
