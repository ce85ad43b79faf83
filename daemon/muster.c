#include "daemon/muster.h"

#include "daemon/base/alloc.h"
#include "daemon/base/index.h"
#include "daemon/client.h"
#include "daemon/drain.h"
#include "daemon/inspect/clock.h"
#include "daemon/inspect/finding.h"
#include "daemon/roster.h"
#include "daemon/service.h"

#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

/* One process can claim any size, so nothing is kept or done for a rank that has not come. */
struct arrival {
    uint64_t rank;
    struct recruit recruit;
    SLIST_ENTRY(arrival) next;
};

struct muster {
    uint32_t uid;
    struct attach_join join; /* As the first rank gave it. */
    SLIST_HEAD(, arrival) arrivals;
    struct index arrivals_by_rank;
    uint32_t present;
    uint64_t deadline_ns;
    uint64_t since_ns;
    struct event *timer;
    struct event *long_wait;
    LIST_ENTRY(muster) among_all;
};

static LIST_HEAD(, muster) musters;

static void refuse(struct recruit recruit, const struct error *why) {
    struct control_refuse message = {recruit.client, *why};
    link_send(recruit.link, CONTROL_REFUSE, &message, sizeof message, NULL, 0);
}

/* NULL until the rank has joined. */
static const struct recruit *find_recruit(const struct muster *muster, uint32_t rank) {
    const struct arrival *arrival = index_find(&muster->arrivals_by_rank, rank);
    return arrival ? &arrival->recruit : NULL;
}

static void add_recruit(struct muster *muster, uint32_t rank, struct recruit recruit) {
    struct arrival *arrival = must_allocate(1, sizeof *arrival);
    *arrival = (struct arrival){.rank = rank, .recruit = recruit};
    SLIST_INSERT_HEAD(&muster->arrivals, arrival, next);
    index_add(&muster->arrivals_by_rank, &arrival->rank);
    muster->present++;
}

static void destroy(struct muster *muster) {
    for (struct arrival *arrival; (arrival = SLIST_FIRST(&muster->arrivals)); free(arrival)) {
        SLIST_REMOVE_HEAD(&muster->arrivals, next);
        index_remove(&muster->arrivals_by_rank, &arrival->rank);
    }
    LIST_REMOVE(muster, among_all);
    event_free(muster->timer);
    event_free(muster->long_wait);
    free(muster);
}

void muster_fail(struct muster *muster, const struct error *why) {
    log_warning("job \"%s\" cannot start: %s", muster->join.job, why->text);
    const struct arrival *arrival;
    SLIST_FOREACH(arrival, &muster->arrivals, next)
    refuse(arrival->recruit, why);
    destroy(muster);
}

struct muster_state muster_describe(const struct muster *muster) {
    struct muster_state state = {now_ns() - muster->since_ns, muster->join.size,
                                 .missing = muster->join.size - muster->present};
    for (uint32_t rank = 0, shown = 0; rank < state.size && shown < MISSING_RANKS_SHOWN; rank++)
        if (!find_recruit(muster, rank))
            state.missing_ranks[shown++] = rank;
    return state;
}

static void on_long_wait(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    const struct muster *muster = argument;
    struct muster_state state = muster_describe(muster);
    finding_log(muster->join.job, finding_of_muster(&state));
}

static void on_deadline(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct muster *muster = argument;
    struct muster_state state = muster_describe(muster);
    uint32_t missing = state.missing;
    char list[MISSING_RANKS_SHOWN * 10 + 8] = "";
    for (uint32_t i = 0; i < MIN(missing, (uint32_t)MISSING_RANKS_SHOWN); i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%u", i > 0 ? ", " : "",
                 state.missing_ranks[i]);
    struct error why;
    error_set(&why, COLLD_ERR_TIMEOUT,
              "rank%s %s%s did not join in time; check that every rank has started, with the same "
              "COLLD_JOB and COLLD_ROOT, or raise COLLD_JOIN_TIMEOUT",
              missing > 1 ? "s" : "", list, missing > MISSING_RANKS_SHOWN ? " and more" : "");
    muster_fail(muster, &why);
}

struct muster *muster_find(uint32_t uid, const char *name) {
    struct muster *muster;
    LIST_FOREACH (muster, &musters, among_all)
        if (muster->uid == uid && strcmp(muster->join.job, name) == 0)
            break;
    return muster;
}

static struct muster *create(const struct control_join *message) {
    struct muster *muster = must_allocate(1, sizeof *muster);
    muster->uid = message->uid;
    muster->join = message->join;
    muster->deadline_ns = UINT64_MAX;
    muster->timer = must(evtimer_new(service.base, on_deadline, muster));
    muster->since_ns = now_ns();
    muster->long_wait = must(evtimer_new(service.base, on_long_wait, muster));
    struct timeval long_wait = timeval_of_ns(service.long_wait_ms * NS_PER_MS);
    if (service.long_wait_ms > 0)
        evtimer_add(muster->long_wait, &long_wait);
    LIST_INSERT_HEAD(&musters, muster, among_all);
    return muster;
}

/* The least patient rank sets it for all. */
static void shorten_deadline(struct muster *muster, uint32_t timeout_ms) {
    uint64_t deadline_ns = now_ns() + timeout_ms * NS_PER_MS;
    if (deadline_ns >= muster->deadline_ns)
        return;
    muster->deadline_ns = deadline_ns;
    struct timeval timeout = timeval_of_ns(timeout_ms * NS_PER_MS);
    evtimer_add(muster->timer, &timeout);
}

static colld_status check_fit(const struct muster *muster, const struct attach_join *join,
                              const char *host, struct error *why) {
    const struct attach_join *first = &muster->join;
    const char *first_host = link_peer(find_recruit(muster, first->rank)->link)->host;
    if (join->size != first->size)
        return error_set(why, COLLD_ERR_REFUSED,
                         "rank %u on %s gives the size %u, but rank %u on %s gave %u; all ranks "
                         "must give the same, and each job needs its own name",
                         join->rank, host, join->size, first->rank, first_host, first->size);
    const struct recruit *twin = find_recruit(muster, join->rank);
    if (twin)
        return error_set(why, COLLD_ERR_REFUSED,
                         "rank %u joined twice, on %s and on %s; each process needs its own rank, "
                         "and each job its own name",
                         join->rank, link_peer(twin->link)->host, host);
    if (strcmp(join->algorithm, first->algorithm) != 0)
        return error_set(why, COLLD_ERR_MISMATCH,
                         "rank %u on %s has COLLD_ALGORITHM \"%s\", but rank %u on %s has \"%s\"; "
                         "all ranks must have the same",
                         join->rank, host, join->algorithm, first->rank, first_host,
                         first->algorithm);
    if (join->has_fallback != first->has_fallback)
        return error_set(why, COLLD_ERR_MISMATCH,
                         "rank %u on %s and rank %u on %s differ in their fallback; all ranks must "
                         "have the same",
                         join->rank, host, first->rank, first_host);
    return COLLD_OK;
}

static void complete(struct muster *muster) {
    struct recruit *recruits = must_allocate(muster->join.size, sizeof *recruits);
    const struct arrival *arrival;
    SLIST_FOREACH(arrival, &muster->arrivals, next)
    recruits[arrival->rank] = arrival->recruit;
    roster_create(muster->uid, &muster->join, recruits);
    free(recruits);
    destroy(muster);
}

void muster_join(struct link *link, const struct control_join *message) {
    const struct attach_join *join = &message->join;
    struct recruit recruit = {link, message->client};
    struct muster *muster = muster_find(message->uid, message->join.job);
    struct error why;
    const char *running_on = roster_host_of_rank(message->uid, join->job, join->rank);
    if (running_on) {
        error_set(&why, COLLD_ERR_REFUSED,
                  "rank %u joined twice: it is already running on %s, and came again on %s; each "
                  "job needs its own name",
                  join->rank, running_on, link_peer(link)->host);
        refuse(recruit, &why);
        return;
    }
    if (muster && check_fit(muster, join, link_peer(link)->host, &why) != COLLD_OK) {
        refuse(recruit, &why);
        muster_fail(muster, &why);
        return;
    }
    if (!muster && !drain_admits(message->uid, join, &why)) {
        refuse(recruit, &why);
        return;
    }

    if (!muster)
        muster = create(message);
    add_recruit(muster, join->rank, recruit);
    shorten_deadline(muster, join->timeout_ms);
    if (muster->present == join->size)
        complete(muster);
}

void muster_withdraw(struct link *link, const struct control_join *message) {
    struct muster *muster = muster_find(message->uid, message->join.job);
    uint32_t rank = message->join.rank;
    const struct recruit *recruit = muster ? find_recruit(muster, rank) : NULL;
    if (!recruit || recruit->link != link || recruit->client != message->client)
        return;
    struct error why;
    error_set(&why, COLLD_ERR_PEER_LOST,
              "rank %u on %s died while joining; check its output, then restart the job", rank,
              link_peer(link)->host);
    muster_fail(muster, &why);
}

struct join_tour {
    join_visitor *visit;
    void *context;
};

static void visit_if_joining(const struct client *client, void *argument) {
    const struct join_tour *tour = argument;
    if (client->state == CLIENT_JOINING)
        tour->visit(client->uid, &client->join, client->since_ns, tour->context);
}

void joins_visit(join_visitor *visit, void *context) {
    const struct muster *muster;
    LIST_FOREACH (muster, &musters, among_all)
        visit(muster->uid, &muster->join, muster->since_ns, context);
    clients_visit(visit_if_joining, &(struct join_tour){visit, context});
}

void musters_link_broken(struct link *link, const struct error *why) {
    for (struct muster *muster = LIST_FIRST(&musters), *next; muster; muster = next) {
        next = LIST_NEXT(muster, among_all);
        const struct arrival *arrival;
        SLIST_FOREACH(arrival, &muster->arrivals, next) {
            if (arrival->recruit.link == link) {
                muster_fail(muster, why);
                break;
            }
        }
    }
}

void musters_clear(void) {
    for (struct muster *muster = LIST_FIRST(&musters), *next; muster; muster = next) {
        next = LIST_NEXT(muster, among_all);
        destroy(muster);
    }
}
