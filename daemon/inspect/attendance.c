#include "daemon/inspect/attendance.h"

#include "daemon/group.h"
#include "daemon/inspect/journals.h"

#include <string.h>

bool subject_is_met_by(const struct subject *message, const struct observed_call *call,
                       uint32_t its_peer) {
    const struct observed_call *send = call->call == CALL_SEND ? call : &message->call;
    const struct observed_call *receive = call->call == CALL_SEND ? &message->call : call;
    return send->call == CALL_SEND && receive->call == CALL_RECV && send->group == receive->group &&
           (receive->number == send->number || tag_is_any(receive->number)) &&
           (its_peer == message->waiter || (call == receive && its_peer == NO_PEER));
}

/* The rank may be waiting in another call, while the library moves this message too. */
static bool has_other_end_open(const struct group *group, const struct subject *message,
                               uint32_t local_rank) {
    const struct journal *journal = journal_of(group->job, local_rank);
    uint64_t count = journal_count(journal);
    for (uint64_t back = 0; back < MIN(count, (uint64_t)JOURNAL_RECORDS); back++) {
        struct journal_record record = journal_recent(journal, count, back);
        struct observed_call call = {.group = record.group, record.number, record.call};
        if (record.began && !record.ended &&
            subject_is_met_by(message, &call, group_world_rank(group, record.peer)))
            return true;
    }
    return false;
}

static bool has_come(const struct job *job, const struct group *group,
                     const struct subject *subject, uint32_t local_rank) {
    uint32_t member = group->members[local_rank];
    if (member == NO_RANK)
        return false;
    bool has_ended = !job->clients[local_rank] || group->states[member] == MEMBER_ENDED;
    if (call_is_message((unsigned)subject->call.call))
        return !has_ended && job->residents[local_rank].rank == subject->peer &&
               has_other_end_open(group, subject, local_rank);
    if (has_ended)
        return true;
    if (subject->call.call >= CALL_AGREE)
        return group->councils[member] > subject->call.number;
    return board_has_posted(&group->share->board, member, subject->call.number);
}

static void write_one(const struct job *job, const struct subject *subject, struct evbuffer *out) {
    const struct group *group = index_find(&job->groups_by_id, subject->call.group);
    bool is_message = call_is_message((unsigned)subject->call.call);
    bool is_freed = !group && !is_message && recent_has(&job->freed_groups, subject->call.group);
    uint32_t present[MAX_LOCAL_RANKS];
    struct attendance attendance = {0};
    if (group && !is_message && job->seats[subject->waiter].node == job->share->node)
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
        if (subject.waiter >= job->join.size)
            return;
        write_one(job, &subject, out);
    }
}
