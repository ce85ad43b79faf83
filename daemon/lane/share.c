#include "daemon/lane/share.h"

#include "daemon/base/alloc.h"
#include "proto/heap_view.h"
#include "proto/memfd.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

static void close_if_open(int fd) {
    if (fd >= 0)
        close(fd);
}

static bool make_job_files(struct job_share *job, uint32_t lane_count) {
    job->hall_fd = memfd_make("colld-hall", job->hall_bytes);
    /* The pipes have the place of one more heap. */
    job->heap_fd = memfd_make("colld-heap", (job->local_ranks + 1) * HEAP_BYTES);
    if (job->hall_fd < 0 || job->heap_fd < 0)
        return false;
    while (job->lane_count < lane_count) {
        uint32_t lane = job->lane_count++;
        job->lane_fds[lane] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        job->inner_fds[lane] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (job->lane_fds[lane] < 0 || job->inner_fds[lane] < 0)
            return false;
    }
    job->hall = memfd_map(job->hall_fd, 0, job->hall_bytes, true);
    return job->hall != NULL;
}

struct job_share *job_share_create(uint32_t size, uint32_t node_count, uint32_t local_ranks,
                                   uint32_t lane_count) {
    struct job_share *job = must_allocate(1, sizeof *job);
    job->references = 1;
    job->node_count = node_count;
    job->nodes = must_allocate(node_count, sizeof *job->nodes);
    job->size = size;
    job->local_ranks = local_ranks;
    job->hall_bytes = hall_bytes(size, local_ranks);
    if (make_job_files(job, lane_count))
        return job;
    int cause = errno;
    job_share_release(job);
    errno = cause;
    return NULL;
}

void job_share_release(struct job_share *job) {
    if (--job->references > 0)
        return;
    if (job->hall)
        munmap(job->hall, job->hall_bytes);
    close_if_open(job->hall_fd);
    close_if_open(job->heap_fd);
    for (uint32_t lane = 0; lane < job->lane_count; lane++) {
        close_if_open(job->lane_fds[lane]);
        close_if_open(job->inner_fds[lane]);
    }
    free(job->nodes);
    free(job);
}

static bool charge(struct group_share *group, uint64_t bytes) {
    if (!budget_take(group->job->budget, bytes)) {
        errno = EDQUOT;
        return false;
    }
    group->charge = bytes;
    return true;
}

struct group_share *group_share_create(struct job_share *job, const struct seat *seats,
                                       uint32_t size, int *charter_fd, int *board_fd) {
    struct group_share *group = must_allocate(1, sizeof *group);
    group->references = 1;
    group->job = job;
    job->references++;

    *board_fd = -1;
    *charter_fd = charter_create(&group->charter, seats, size, job->node);
    if (*charter_fd >= 0) {
        uint32_t members = group->charter.head->members;
        *board_fd = memfd_make("colld-board", board_bytes(size, members));
        if (*board_fd >= 0 && charge(group, board_bytes(size, members) + group->charter.bytes) &&
            board_map(&group->board, *board_fd, size, members))
            return group;
    }
    int cause = errno;
    close_if_open(*charter_fd);
    close_if_open(*board_fd);
    group_share_release(group);
    errno = cause;
    return NULL;
}

void group_share_release(struct group_share *group) {
    if (--group->references > 0)
        return;
    if (group->charge > 0)
        budget_give_back(group->job->budget, group->charge);
    board_unmap(&group->board);
    charter_unmap(&group->charter);
    job_share_release(group->job);
    free(group);
}
