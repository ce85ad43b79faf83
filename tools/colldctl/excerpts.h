/* Walks through the excerpts of a job's journals in a report. */
#pragma once

#include "proto/excerpt.h"
#include "tools/colldctl/report.h"

struct rank_excerpt {
    const json_t *node;
    size_t node_index;
    const struct excerpt *head;
    const struct journal_record *records; /* Their calls are all below CALL_KINDS. */
};

/* In the order of the nodes, and of the ranks on each. */
void excerpts_visit(const json_t *job, const struct report_data *data,
                    void (*visit)(const struct rank_excerpt *excerpt, void *context),
                    void *context);

/* NULL for a message, and for a call that has not ended well. */
const char *record_algorithm(const struct journal_record *record);
