#include "daemon/graveyard.h"

#include "colls/plan/array.h"
#include "daemon/base/alloc.h"
#include "daemon/service.h"
#include "daemon/usage.h"

enum { GROUPS_PER_TURN = 32 };

static struct {
    struct group_share **groups;
    int count;
    struct event *turn; /* While there are any. */
} graveyard;

static void release(int most) {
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
    }
}

static void on_turn(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    release(MAX(graveyard.count / 16, GROUPS_PER_TURN)); /* It must keep up with many ranks. */
}

void graveyard_take(struct group_share *group) {
    graveyard.groups =
        must(array_grow(graveyard.groups, graveyard.count, sizeof(struct group_share *)));
    graveyard.groups[graveyard.count++] = group;
    if (!graveyard.turn) {
        graveyard.turn = must(evtimer_new(service.base, on_turn, NULL));
        evtimer_add(graveyard.turn, &(struct timeval){0});
    }
}

void graveyard_visit(void (*visit)(const struct group_share *group, void *context), void *context) {
    for (int i = 0; i < graveyard.count; i++)
        visit(graveyard.groups[i], context);
}

void graveyard_clear(void) {
    release(graveyard.count);
}
