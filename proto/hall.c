#include "proto/hall.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

void hall_announce(struct hall *hall, uint32_t sleeper) {
    atomic_fetch_or(&hall->sleepers, sleeper);
}

void hall_sleep(struct hall *hall, uint32_t sleeper, uint32_t rings, uint64_t deadline_ns) {
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_S), (long)(deadline_ns % NS_PER_S)};
    syscall(SYS_futex, &hall->bell, FUTEX_WAIT_BITSET, rings,
            deadline_ns == UINT64_MAX ? NULL : &deadline, NULL, sleeper);
}

void hall_ring_always(struct hall *hall, uint32_t sleepers) {
    /* Clear first: whoever loses an announcement here then sees the bell change. */
    atomic_fetch_and(&hall->sleepers, ~sleepers);
    atomic_fetch_add(&hall->bell, 1);
    syscall(SYS_futex, &hall->bell, FUTEX_WAKE_BITSET, INT_MAX, NULL, NULL, sleepers);
}

static uint64_t group_bit(uint32_t group_index) {
    return UINT64_C(1) << group_index % 64;
}

void hall_summon(struct hall *hall, uint32_t lane, uint32_t group_index, int lane_fd) {
    _Atomic uint64_t *word = &hall->watched[lane][group_index / 64];
    uint64_t bit = group_bit(group_index);
    if (!(atomic_load(word) & bit) && !(atomic_fetch_or(word, bit) & bit))
        eventfd_write(lane_fd, 1);
}

void hall_set_watched(struct hall *hall, uint32_t lane, uint32_t group_index, bool watched) {
    _Atomic uint64_t *word = &hall->watched[lane][group_index / 64];
    if (watched)
        atomic_fetch_or(word, group_bit(group_index));
    else
        atomic_fetch_and(word, ~group_bit(group_index));
}

void hall_tell_reader(struct hall *hall, struct pipe *pipe, uint32_t number, uint32_t local_rank,
                      bool is_urgent) {
    struct news *news = &hall->rank_news[local_rank];
    pipe_list(pipe, number, FOR_READER, news);
    if (is_urgent && atomic_load(&news->listening) && atomic_exchange(&news->listening, false))
        hall_ring_always(hall, sleepers_of_rank(local_rank));
    else
        hall_ring(hall, sleepers_of_rank(local_rank));
}

void hall_tell_writer(struct hall *hall, struct pipe *pipe, uint32_t local_rank) {
    if (atomic_load(&pipe->writer_waits))
        hall_ring(hall, sleepers_of_rank(local_rank));
}
