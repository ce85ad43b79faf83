/* Writes this rank's calls into its journal. The caller holds the job's lock. */
#pragma once

#include "client/state.h"

static inline void journal_note_start(struct colld_request *request, unsigned call, uint64_t number,
                                      uint64_t bytes, uint32_t peer) {
    const struct group *group = request->group;
    request->record = (struct journal_record){.began = journal_ticks(),
                                              .group = group_charter(group)->head->id,
                                              .number = number,
                                              .bytes = bytes,
                                              .peer = peer,
                                              .call = (uint8_t)call};
    request->journal_place = journal_begin(group->job->journal, &request->record);
}

/* Returns the record, if it is still there. */
static inline struct journal_record *journal_note_end(const struct colld_request *request) {
    struct journal_record *record =
        journal_find(request->group->job->journal, request->journal_place);
    if (!record)
        return NULL;
    record->flags = (request->came_last ? RECORD_CAME_LAST : 0) |
                    (request->result.status != COLLD_OK ? RECORD_FAILED : 0);
    record->ended = journal_ticks();
    return record;
}
