/* Everything that one thread needs to work on a group's calls on this node. */
#pragma once

#include "proto/board.h"
#include "proto/charter.h"
#include "proto/hall.h"
#include "proto/heap_view.h"

/* What the groups of a job share. */
struct premises {
    struct hall *hall;
    int heap_fd;
    struct heap_view *heaps; /* By local rank. */
    int lane_fds[MAX_LANES];
};

/* It owns nothing. */
struct venue {
    struct charter charter;
    struct board board;
    struct premises *premises;
};

static inline const struct seat *venue_seat(const struct venue *venue, uint32_t member) {
    return &venue->charter.seats[venue->charter.member_ranks[member]];
}

static inline void venue_ring_all(const struct venue *venue) {
    hall_ring(venue->premises->hall, SLEEPERS_ALL);
}

/* For work that anybody may do, the caller included: on one core it might as well do it all. */
static inline void venue_ring_helpers(const struct venue *venue) {
    if (venue->board.members > 1 && !venue->premises->hall->single_core)
        venue_ring_all(venue);
}

static inline void venue_ring_member(const struct venue *venue, uint32_t member) {
    hall_ring(venue->premises->hall, sleepers_of_rank(venue_seat(venue, member)->local_rank));
}

/* Every node gives a chunk the same lane, and the groups of a job start on different ones. */
static inline uint32_t venue_lane_of(const struct venue *venue, uint64_t chunk) {
    return (uint32_t)((venue->charter.head->id + chunk) % venue->charter.head->lanes);
}

static inline void venue_summon(const struct venue *venue, uint32_t lane) {
    const struct premises *premises = venue->premises;
    hall_summon(premises->hall, lane, venue->charter.head->index, premises->lane_fds[lane]);
}
