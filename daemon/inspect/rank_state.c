#include "daemon/inspect/rank_state.h"

#include "daemon/council.h"
#include "daemon/inspect/journals.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RECORDS_SEARCHED = 128 };

_Static_assert(NO_PEER == NO_RANK, "a peer goes through group_world_rank");

uint64_t wait_key(const struct observed_call *call, uint32_t rank) {
    uint64_t key = hash_step(hash_step(hash_step(0, call->group), call->number), call->call);
    return (call_is_message((unsigned)call->call) ? hash_step(key, rank) : key) | 1;
}

/* Not from /proc/PID/stat, whose reader a process can hold up for as long as it is in an exec. */
static enum process look_at_process(pid_t pid) {
    static const char letters[] = {'R', 'S', 'D', 'T', 't'}; /* From PROCESS_RUNNING on. */
    static const char heading[] = "\nState:\t";
    char text[256] = "";
    snprintf(text, sizeof text, "/proc/%d/status", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return PROCESS_HIDDEN;
    const char *state = read(fd, text, sizeof text - 1) > 0 ? strstr(text, heading) : NULL;
    close(fd);
    const char *letter = state ? memchr(letters, state[strlen(heading)], sizeof letters) : NULL;
    return letter ? PROCESS_RUNNING + (letter - letters) : PROCESS_HIDDEN;
}

static struct observed_call observe(const struct journal_record *record,
                                    const struct clock *clock) {
    if (!record->began)
        return (struct observed_call){0};
    return (struct observed_call){MAX(clock_age_ns(clock, record->began), UINT64_C(1)),
                                  record->group, record->number, record->call};
}

static struct observed_call observe_council(const struct job *job, uint32_t local_rank) {
    struct council_wait wait;
    if (!council_holds_rank(job, local_rank, &wait))
        return (struct observed_call){0};
    return (struct observed_call){now_ns() - wait.since_ns + 1, wait.group, wait.sequence,
                                  wait.motion == MOTION_SHRINK ? CALL_SHRINK : CALL_AGREE};
}

struct observed_call rank_sleeps_in(const struct job *job, uint32_t local_rank,
                                    const struct clock *clock) {
    if (!job->clients[local_rank])
        return (struct observed_call){0};
    struct observed_call council = observe_council(job, local_rank);
    struct journal_record awaited = journal_awaited(journal_of(job, local_rank));
    return council.age_ns ? council : observe(&awaited, clock);
}

/* What a rank that polls, or computes, has been waiting for longest. */
static struct journal_record oldest_open_call(const struct journal *journal) {
    uint64_t count = journal_count(journal);
    for (uint64_t back = RECORDS_SEARCHED; back-- > 0;) {
        struct journal_record record = journal_recent(journal, count, back);
        if (record.began && !record.ended)
            return record;
    }
    return (struct journal_record){0};
}

/* A call in a group that the rank does not have is no wait. */
static void place_in_group(struct rank_state *state, const struct job *job, uint32_t peer) {
    const struct group *group = index_find(&job->groups_by_id, state->open.group);
    if (!group || group_present_member(group, state->rank) == NO_RANK) {
        state->open.age_ns = 0;
        return;
    }
    state->group_size = group->share->charter.head->size;
    state->peer = group_world_rank(group, peer);
}

static struct rank_state describe(const struct job *job, uint32_t local_rank) {
    const struct resident *resident = &job->residents[local_rank];
    const struct journal *journal = journal_of(job, local_rank);
    struct journal_record last = journal_recent(journal, journal_count(journal), 0);
    struct journal_record awaited = journal_awaited(journal);
    struct journal_record open = awaited.began ? awaited : oldest_open_call(journal);
    struct clock clock = clock_read();
    struct rank_state state = {resident->rank, resident->pid, PROCESS_GONE,
                               .last = observe(&last, &clock)};
    if (!job->clients[local_rank])
        return state;
    state.process = look_at_process(resident->pid);
    state.open = observe_council(job, local_rank);
    state.is_blocked = state.open.age_ns || awaited.began;
    if (!state.open.age_ns)
        state.open = observe(&open, &clock);
    place_in_group(&state, job, open.peer);
    return state;
}

void rank_states_write(const struct job *job, struct evbuffer *out) {
    for (uint32_t local_rank = 0; local_rank < job->share->local_ranks; local_rank++) {
        struct rank_state state = describe(job, local_rank);
        evbuffer_add(out, &state, sizeof state);
    }
}
