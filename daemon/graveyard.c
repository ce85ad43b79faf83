#include "daemon/graveyard.h"

#include "daemon/base/alloc.h"
#include "daemon/service.h"

enum { GROUPS_PER_TURN = 32 };

static struct {
    struct group_share **groups;
    size_t count;
    size_t capacity;
    struct event *turn; /* While there are any. */
} graveyard;

static void release(size_t most) {
    for (; most > 0 && graveyard.count > 0; most--) {
        struct group_share *group = graveyard.groups[--graveyard.count];
        usage_retire(group);
        group_share_release(group);
    }
    if (graveyard.count > 0) {
        evtimer_add(graveyard.turn, &(struct timeval){0});
    } else if (graveyard.turn) {
        event_free(graveyard.turn);
        free(graveyard.groups);
        graveyard.turn = NULL;
        graveyard.groups = NULL;
        graveyard.capacity = 0;
    }
}

static void on_turn(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    release(MAX(graveyard.count / 16, GROUPS_PER_TURN)); /* It must keep up with many ranks. */
}

void graveyard_take(struct group_share *group) {
    if (graveyard.count == graveyard.capacity) {
        graveyard.capacity = MAX(2 * graveyard.capacity, GROUPS_PER_TURN);
        graveyard.groups =
            must(reallocarray(graveyard.groups, graveyard.capacity, sizeof(struct group_share *)));
    }
    graveyard.groups[graveyard.count++] = group;
    if (!graveyard.turn) {
        graveyard.turn = must(evtimer_new(service.base, on_turn, NULL));
        evtimer_add(graveyard.turn, &(struct timeval){0});
    }
}

void graveyard_add_usage(struct usage *usage) {
    for (size_t i = 0; i < graveyard.count; i++)
        usage_add(usage, graveyard.groups[i]);
}

void graveyard_clear(void) {
    release(SIZE_MAX);
}
