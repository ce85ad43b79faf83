#include "colls/verify/finding.h"

#include <stdarg.h>
#include <stdio.h>

const char *verdict_name(enum verdict verdict) {
    static const char *const names[VERDICTS] = {
        [VERDICT_PROVEN] = "proven",
        [VERDICT_MALFORMED] = "malformed",
        [VERDICT_RACE] = "race",
        [VERDICT_FOREIGN_BLOCK] = "foreign_block",
        [VERDICT_UNMATCHED] = "unmatched",
        [VERDICT_SHAPES_DIFFER] = "shapes_differ",
        [VERDICT_DEADLOCK] = "deadlock",
        [VERDICT_UNWRITTEN] = "unwritten",
        [VERDICT_INPUT_OVERWRITTEN] = "input_overwritten",
        [VERDICT_WRONG_RESULT] = "wrong_result",
        [VERDICT_OUT_OF_ORDER] = "out_of_order",
        [VERDICT_RANKS_DIFFER] = "ranks_differ",
        [VERDICT_LEAVES_EARLY] = "leaves_early",
        [VERDICT_OUT_OF_MEMORY] = "out_of_memory",
    };
    return names[verdict];
}

bool finding_set(struct finding *finding, enum verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->verdict = verdict;
    vsnprintf(finding->text, sizeof finding->text, format, arguments);
    va_end(arguments);
    return false;
}

bool finding_out_of_memory(struct finding *finding) {
    return finding_set(finding, VERDICT_OUT_OF_MEMORY, "out of memory; try fewer ranks");
}
