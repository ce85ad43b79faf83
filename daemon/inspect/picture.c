#include "daemon/inspect/picture.h"

#include "daemon/base/alloc.h"

#include <string.h>

/* In the lists of all subjects together. */
enum { MAX_LISTED_RANKS = 2 * MAX_RANKS };

struct picture *picture_create(const struct job *job, const struct canvass *canvass) {
    struct picture *picture = must_allocate(1, sizeof *picture);
    picture->size = job->join.size;
    picture->canvass = canvass;
    picture->nodes = calloc(picture->size, sizeof *picture->nodes);
    picture->states = calloc(picture->size, sizeof *picture->states);
    picture->waits = calloc(picture->size, sizeof *picture->waits);
    if (!picture->nodes || !picture->states || !picture->waits) {
        picture_destroy(picture);
        return NULL;
    }
    for (uint32_t rank = 0; rank < picture->size; rank++)
        picture->nodes[rank] = job->seats[rank].node;
    return picture;
}

void picture_destroy(struct picture *picture) {
    for (uint32_t i = 0; i < picture->wait_count; i++)
        index_remove(&picture->waits_by_key, &picture->waits[i].key);
    free(picture->nodes);
    free(picture->states);
    free(picture->waits);
    free(picture);
}

static void take_states_of(struct picture *picture, const struct witness *witness) {
    const struct rank_state *states = (const void *)witness->body;
    for (size_t i = 0; i < witness->bytes / sizeof *states; i++) {
        const struct rank_state *state = &states[i];
        if (state->rank < picture->size && state->process < PROCESS_STATES &&
            state->last.call < CALLS_OBSERVED && state->open.call < CALLS_OBSERVED)
            picture->states[state->rank] = *state;
    }
}

/* A stopped rank's call may have nothing left to wait for but the rank itself. One that is not
 * blocked, and goes on making other calls, has only posted something early. */
static bool is_waiting(const struct rank_state *state) {
    return state->open.age_ns >= LEAST_WAIT_NS && !process_is_stopped(state->process) &&
           (state->is_blocked || state->last.age_ns >= LEAST_WAIT_NS);
}

static struct wait *find_wait(const struct picture *picture, uint32_t rank) {
    const struct rank_state *state = &picture->states[rank];
    return state->open.age_ns ? index_find(&picture->waits_by_key, wait_key(&state->open, rank))
                              : NULL;
}

const struct wait *picture_wait_of(const struct picture *picture, uint32_t rank) {
    const struct rank_state *state = &picture->states[rank];
    return state->is_blocked && is_waiting(state) ? find_wait(picture, rank) : NULL;
}

static int compare_waiters(const void *left, const void *right, void *states) {
    uint64_t a = ((const struct rank_state *)states)[*(const uint32_t *)left].open.age_ns;
    uint64_t b = ((const struct rank_state *)states)[*(const uint32_t *)right].open.age_ns;
    return (a < b) - (a > b);
}

static void list_waits(struct picture *picture) {
    uint32_t *waiters = must_allocate(picture->size, sizeof *waiters);
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < picture->size; rank++)
        if (is_waiting(&picture->states[rank]))
            waiters[count++] = rank;
    qsort_r(waiters, count, sizeof *waiters, compare_waiters, picture->states);
    for (const uint32_t *rank = waiters; rank < waiters + count; rank++) {
        struct wait *wait = find_wait(picture, *rank);
        if (!wait) {
            wait = &picture->waits[picture->wait_count++];
            *wait = (struct wait){wait_key(&picture->states[*rank].open, *rank), *rank,
                                  .culprit = NO_RANK};
            index_add(&picture->waits_by_key, &wait->key);
        }
        wait->waiters++;
    }
    free(waiters);
}

/* The higher, the likelier it is that nothing else holds the rank up. */
static int suspicion(const struct picture *picture, uint32_t rank) {
    enum process process = picture->states[rank].process;
    if (process_is_stopped(process))
        return 4;
    if (process == PROCESS_UNHEARD)
        return 3;
    if (process == PROCESS_GONE)
        return 0;
    return picture_wait_of(picture, rank) ? 1 : 2;
}

static void add_missing(const struct picture *picture, struct wait *wait, uint32_t rank) {
    if (wait->missing < MISSING_RANKS_KEPT)
        wait->missing_ranks[wait->missing] = rank;
    if (wait->missing++ == 0 || suspicion(picture, rank) > suspicion(picture, wait->culprit))
        wait->culprit = rank;
}

static struct subject subject_of(const struct picture *picture, const struct wait *wait) {
    const struct rank_state *state = &picture->states[wait->waiter];
    return (struct subject){state->open, wait->waiter, state->peer};
}

static void add_subject(struct picture *picture, struct wait *wait) {
    if (picture->subject_count == MAX_SUBJECTS)
        return;
    picture->subject_waits[picture->subject_count] = wait;
    picture->subjects[picture->subject_count++] = subject_of(picture, wait);
}

static bool is_for_message(const struct picture *picture, const struct wait *wait) {
    return call_is_message((unsigned)picture->states[wait->waiter].open.call);
}

/* A peer that does not wait at the other end counts as missing, unless the attendance shows it. */
static void examine_message(struct picture *picture, struct wait *wait) {
    struct subject message = subject_of(picture, wait);
    if (message.peer >= picture->size)
        return;
    const struct rank_state *peer = &picture->states[message.peer];
    bool is_stopped = process_is_stopped(peer->process);
    if (!is_stopped && peer->open.age_ns && subject_is_met_by(&message, &peer->open, peer->peer))
        return;
    add_missing(picture, wait, message.peer);
    if (!is_stopped)
        add_subject(picture, wait);
}

/* Messages get the room that is left, since something is known of them without it. */
static void draw_up_subjects(struct picture *picture) {
    struct wait *end = picture->waits + picture->wait_count;
    uint64_t listed = 0;
    for (struct wait *wait = picture->waits; wait < end; wait++)
        if (!is_for_message(picture, wait) &&
            (listed += picture->states[wait->waiter].group_size) <= MAX_LISTED_RANKS)
            add_subject(picture, wait);
    for (struct wait *wait = picture->waits; wait < end; wait++)
        if (is_for_message(picture, wait))
            examine_message(picture, wait);
}

void picture_take_states(struct picture *picture) {
    const struct witness *witnesses = picture->canvass->witnesses;
    for (uint32_t rank = 0; rank < picture->size; rank++)
        if (witnesses[picture->nodes[rank]].response == RESPONSE_NO_JOB)
            picture->states[rank].process = PROCESS_GONE;
    for (uint32_t node = 0; node < picture->canvass->count; node++)
        take_states_of(picture, &witnesses[node]);
    list_waits(picture);
    draw_up_subjects(picture);
}

struct ranks {
    const uint32_t *first;
    uint32_t count;
};

/* Takes a node's next attendance, and marks those that are present. Returns its list of the group.
 */
static struct ranks read_attendance(const struct picture *picture, const struct witness *witness,
                                    size_t *at, uint32_t *marks, uint32_t mark) {
    struct attendance attendance;
    if (!range_fits(*at, sizeof attendance, witness->bytes))
        return (struct ranks){0};
    memcpy(&attendance, witness->body + *at, sizeof attendance);
    const uint32_t *ranks = (const void *)(witness->body + *at + sizeof attendance);
    *at += sizeof attendance + ((size_t)attendance.listed + attendance.present) * sizeof *ranks;
    if (*at > witness->bytes)
        return (struct ranks){0};
    for (uint32_t i = 0; i < attendance.present; i++)
        if (ranks[attendance.listed + i] < picture->size)
            marks[ranks[attendance.listed + i]] = mark;
    return (struct ranks){ranks, attendance.listed};
}

/* A rank that waits in the call may not have had room to post it. */
static bool is_missing(const struct picture *picture, const struct wait *wait, uint32_t rank) {
    const struct rank_state *state = &picture->states[rank];
    return state->process != PROCESS_GONE &&
           (process_is_stopped(state->process) || find_wait(picture, rank) != wait);
}

/* With all present, a call can still be held up by one that is stopped in the middle of it. */
static void find_missing(const struct picture *picture, struct wait *wait, struct ranks group,
                         const uint32_t *marks, uint32_t mark) {
    const struct observed_call *call = &picture->states[wait->waiter].open;
    uint32_t stopped_inside = NO_RANK;
    wait->is_examined = group.count > 0;
    for (const uint32_t *rank = group.first; group.count-- > 0; rank++) {
        if (*rank >= picture->size)
            continue;
        const struct rank_state *state = &picture->states[*rank];
        if (marks[*rank] != mark && is_missing(picture, wait, *rank))
            add_missing(picture, wait, *rank);
        else if (process_is_stopped(state->process) && state->open.age_ns &&
                 state->open.group == call->group)
            stopped_inside = MIN(stopped_inside, *rank);
    }
    if (wait->missing == 0 && stopped_inside != NO_RANK)
        add_missing(picture, wait, stopped_inside);
}

void picture_take_attendance(struct picture *picture) {
    const struct canvass *canvass = picture->canvass;
    uint32_t *marks = must_allocate(picture->size, sizeof *marks);
    size_t *read_up_to = must_allocate(canvass->count, sizeof *read_up_to);
    for (uint32_t subject = 0; subject < picture->subject_count; subject++) {
        struct ranks group = {0};
        for (uint32_t node = 0; node < canvass->count; node++) {
            struct ranks listed = read_attendance(picture, &canvass->witnesses[node],
                                                  &read_up_to[node], marks, subject + 1);
            group = listed.count > 0 ? listed : group;
        }
        struct wait *wait = picture->subject_waits[subject];
        if (!is_for_message(picture, wait)) {
            find_missing(picture, wait, group, marks, subject + 1);
        } else if (marks[wait->culprit] == subject + 1) {
            wait->missing = 0;
            wait->culprit = NO_RANK;
        }
    }
    free(read_up_to);
    free(marks);
}
