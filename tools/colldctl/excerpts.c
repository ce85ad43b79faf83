#include "tools/colldctl/excerpts.h"

#include "colls/algorithms/catalogue.h"

static bool is_sound(const struct excerpt *head, size_t room) {
    const struct journal_record *records = (const void *)(head + 1);
    if (head->records > MIN(room / sizeof *records, (size_t)JOURNAL_RECORDS))
        return false;
    for (uint64_t i = 0; i < head->records; i++)
        if (records[i].call >= CALL_KINDS)
            return false;
    return true;
}

void excerpts_visit(const json_t *job, const struct report_data *data,
                    void (*visit)(const struct rank_excerpt *excerpt, void *context),
                    void *context) {
    const json_t *nodes = json_object_get(job, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        uint64_t at = (uint64_t)integer_field(node, "offset");
        uint64_t bytes = (uint64_t)integer_field(node, "bytes");
        if (!range_fits(at, bytes, data->size) || at % alignof(struct excerpt) != 0)
            continue;
        for (uint64_t end = at + bytes; end - at >= sizeof(struct excerpt);) {
            const struct excerpt *head = (const void *)(data->bytes + at);
            at += sizeof *head;
            if (!is_sound(head, end - at))
                break;
            visit(&(struct rank_excerpt){node, i, head, (const void *)(head + 1)}, context);
            at += head->records * sizeof(struct journal_record);
        }
    }
}

const char *record_algorithm(const struct journal_record *record) {
    if (record->call >= COLLECTIVES || !record->ended || record->flags & RECORD_FAILED)
        return NULL;
    return record->algorithm < algorithm_count() ? algorithm_name(record->algorithm) : "node_local";
}
