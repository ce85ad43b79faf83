#include "daemon/lane/lane_job.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/lane_group.h"
#include "daemon/lane/mail.h"
#include "daemon/lane/relay.h"

#include <string.h>

void lane_job_heed_summonses(struct lane_job *job) {
    _Atomic uint64_t *words = job->share->hall->watched[job->lane->index];
    if (words[PIPES_INDEX / 64])
        relay_watch(job);
    for (uint32_t word = 0; word < divide_up(job->index_end, 64); word++) {
        for (uint64_t bits = words[word]; bits; bits &= bits - 1) {
            struct lane_group *group = job->by_index[64 * word + (uint32_t)__builtin_ctzll(bits)];
            if (group)
                lane_group_watch(group);
        }
    }
}

static void on_summons(evutil_socket_t fd, short what, void *job) {
    (void)fd, (void)what;
    lane_job_heed_summonses(job);
}

/* Edge-triggered and never read: ranks that share the open file could make a read block. */
static struct event *await_summons(struct lane_job *job, int fd) {
    struct event *event =
        must(event_new(job->lane->base, fd, EV_READ | EV_ET | EV_PERSIST, on_summons, job));
    event_add(event, NULL);
    return event;
}

void lane_job_add(struct lane *lane, struct job_share *share) {
    struct lane_job *job = must_allocate(1, sizeof *job);
    job->id = share->id;
    job->references = 1;
    job->lane = lane;
    job->share = share;
    share->references++;
    job->premises.hall = share->hall;
    job->premises.heap_fd = share->heap_fd;
    job->premises.heaps = must_allocate(share->local_ranks, sizeof(struct heap_view));
    for (uint32_t rank = 0; rank < share->local_ranks; rank++)
        job->premises.heaps[rank].budget = share->budget;
    memcpy(job->premises.lane_fds, share->inner_fds, sizeof share->inner_fds);
    job->by_index = must_allocate(MAX_GROUPS, sizeof(struct lane_group *));
    job->accounts = must_allocate(share->node_count, sizeof *job->accounts);
    TAILQ_INIT(&job->offered);
    index_add(&lane->jobs, &job->id);
    job->summons = await_summons(job, share->lane_fds[lane->index]);
    job->inner_summons = await_summons(job, share->inner_fds[lane->index]);
}

void lane_job_remove(struct lane_job *job) {
    index_remove(&job->lane->jobs, &job->id);
    if (job->lane->latest_job == job)
        job->lane->latest_job = NULL;
    event_free(job->summons);
    event_free(job->inner_summons);
    stash_clear(&job->stash);
    relay_close(job);
    courier_settle(job);
    lane_job_release(job);
}

void lane_job_release(struct lane_job *job) {
    if (--job->references > 0)
        return;
    for (uint32_t rank = 0; rank < job->share->local_ranks; rank++)
        heap_view_fini(&job->premises.heaps[rank]);
    relay_destroy(job->relay);
    job_share_release(job->share);
    free(job->premises.heaps);
    free(job->by_index);
    free(job->accounts);
    free(job);
}

void lane_job_note_work(struct lane_job *job) {
    hall_note_cpu(&job->share->hall->lane_cpus[job->lane->index]);
    job->lane->latest_job = job;
}

static void keep(struct lane_job *job, const struct header *header, const void *data,
                 size_t bytes) {
    struct parcel *parcel = parcel_create(header, data, bytes);
    if (!parcel)
        must(NULL); /* Credits bound these, so this is no job's doing. */
    stash_put(&job->stash, parcel);
}

/* Every node has the job before any rank starts, so an unknown job is one that has ended here. */
void lane_job_receive(struct lane *lane, const void *unaligned_header, size_t header_bytes,
                      const void *data, size_t bytes) {
    struct header header;
    if (header_bytes != sizeof header)
        return;
    memcpy(&header, unaligned_header, sizeof header);
    struct lane_job *job = index_find(&lane->jobs, header.job);
    if (!job || header.node >= job->share->node_count || !courier_receive(job, &header, bytes))
        return;
    if (header.kind == MESSAGE_SEGMENTS) {
        relay_receive(job, header.node, data, bytes);
        return;
    }

    struct lane_group *group = index_find(&job->groups, header.address.group);
    if (group ? lane_group_receive(group, &header, data, bytes)
              : recent_has(&job->removed_groups, header.address.group))
        courier_repay(job, &header, bytes);
    else
        keep(job, &header, data, bytes);
}
