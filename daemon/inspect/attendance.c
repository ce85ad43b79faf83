#include "daemon/inspect/attendance.h"

#include "daemon/group.h"

#include <string.h>

static bool has_come(const struct job *job, const struct group *group,
                     const struct subject *subject, uint32_t local_rank) {
    uint32_t member = group->members[local_rank];
    if (member == NO_RANK)
        return false;
    if (!job->clients[local_rank] || group->states[member] == MEMBER_ENDED)
        return true;
    if (subject->is_council)
        return group->councils[member] > subject->operation;
    return board_first_absent(&group->share->board, subject->operation, member) != member;
}

static void write_one(const struct job *job, const struct subject *subject, struct evbuffer *out) {
    const struct group *group = index_find(&job->groups_by_id, subject->group);
    bool is_freed = !group && recent_has(&job->freed_groups, subject->group);
    uint32_t present[MAX_LOCAL_RANKS];
    struct attendance attendance = {0};
    if (group && subject->lister == job->share->node)
        attendance.listed = group->share->charter.head->size;
    for (uint32_t local_rank = 0; local_rank < job->share->local_ranks; local_rank++)
        if (group ? has_come(job, group, subject, local_rank) : is_freed)
            present[attendance.present++] = job->residents[local_rank].rank;

    evbuffer_add(out, &attendance, sizeof attendance);
    for (uint32_t rank = 0; rank < attendance.listed; rank++)
        evbuffer_add(out, &group->share->charter.seats[rank].world_rank, sizeof(uint32_t));
    evbuffer_add(out, present, attendance.present * sizeof *present);
}

void attendance_write(const struct job *job, const void *subjects, size_t bytes,
                      struct evbuffer *out) {
    for (size_t i = 0; i < MIN(bytes / sizeof(struct subject), (size_t)MAX_SUBJECTS); i++) {
        struct subject subject;
        memcpy(&subject, (const struct subject *)subjects + i, sizeof subject);
        write_one(job, &subject, out);
    }
}
