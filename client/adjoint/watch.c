#include "client/adjoint/watch.h"

#include "client/adjoint/errors.h"
#include "client/adjoint/mail.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LOOK_NS = 100000000, NS_PER_S = 1000000000, LOOKS_PER_S = NS_PER_S / LOOK_NS };
enum { LOOKS_PER_CLEARING = 10 * LOOKS_PER_S };
/* News has to go all round a circle of ranks, so a watcher that has had some stays alert. */
enum { GLANCE_NS = 2000000, GLANCES = NS_PER_S / GLANCE_NS };
enum { TAG_PROBE, TAG_END };

/* The ranks that wait, each for the next, for the rank that holds this. It stays true until that
 * rank's own wait ends. */
struct chain {
    uint64_t collectives; /* The fewest that any of them has begun. */
    uint32_t length;      /* Of the longest row of them. */
    int32_t landmark;     /* One in that row, which moves up as in Brent's search for a cycle. */
};

struct probe {
    uint64_t received; /* By the sender, from the rank that it waits for. */
    struct chain chain;
};

struct watcher {
    colld_ad *ad;
    pthread_t thread;
    sem_t stop;

    uint64_t looks;
    uint64_t wait;  /* As it was at the last look. */
    uint64_t since; /* The look that first saw it. */
    struct chain chain;
    bool has_news; /* The chain has changed since the last probe. */
    int glances;   /* That are left before the next look. */

    struct probe outgoing;
    colld_request *send;
};

static int awaited(const struct watcher *watcher) {
    return (int32_t)(uint32_t)watcher->wait;
}

/* To be asked after reading the rank's counts. */
static bool still_waits(const struct watcher *watcher) {
    return atomic_load(&watcher->ad->watch.wait) == watcher->wait;
}

static void report_deadlock(const struct watcher *watcher, int waiter) {
    colld_ad *ad = watcher->ad;
    char reason[200];
    snprintf(reason, sizeof reason,
             "the ranks run different records: rank %d waits for the derivative of a message from "
             "rank %d, which %s",
             waiter, ad->rank,
             awaited(watcher) == AWAITS_COLLECTIVE
                 ? "has gone on to a collective, a fence or the end of its sweep"
                 : "waits in turn for a message that cannot come before it");
    session_abort(ad, reason);
}

static void consider_probe(struct watcher *watcher, int waiter, const struct probe *probe) {
    const colld_ad *ad = watcher->ad;
    struct chain news = probe->chain;
    struct chain *chain = &watcher->chain;
    bool nothing_on_the_way = mail_sent(ad->mail, waiter) == probe->received;
    uint64_t collectives = atomic_load(&ad->watch.collectives);
    if (watcher->since == watcher->looks || !nothing_on_the_way || !still_waits(watcher))
        return;
    if (awaited(watcher) == AWAITS_COLLECTIVE ? news.collectives < collectives
                                              : news.landmark == ad->rank) {
        report_deadlock(watcher, waiter);
        return;
    }
    if (news.collectives < chain->collectives || news.length >= chain->length)
        watcher->has_news = true;
    if (news.collectives < chain->collectives)
        chain->collectives = news.collectives;
    if (news.length >= chain->length) {
        chain->length = news.length + 1;
        chain->landmark = (chain->length & news.length) == 0 ? ad->rank : news.landmark;
    }
}

/* A receive that stayed posted would slow the job's other calls. So this reads up to a message from
 * itself, and never waits. A failure here is one that the rank's own calls meet too. */
static void read_probes(struct watcher *watcher) {
    colld_group *probes = watcher->ad->channels[CHANNEL_PROBES];
    colld_request *end;
    if (colld_send(probes, NULL, 0, COLLD_BYTE, watcher->ad->rank, TAG_END, &end) != COLLD_OK)
        return;
    struct probe probe;
    colld_envelope from;
    while (colld_recv(probes, &probe, sizeof probe, COLLD_BYTE, COLLD_ANY, COLLD_ANY, &from,
                      NULL) == COLLD_OK &&
           from.tag == TAG_PROBE)
        consider_probe(watcher, from.source, &probe);
    colld_wait(end);
}

static bool has_sent_last_probe(struct watcher *watcher) {
    bool complete;
    colld_test(watcher->send, &complete);
    if (complete)
        watcher->send = NULL;
    return complete;
}

static void send_probe(struct watcher *watcher) {
    const colld_ad *ad = watcher->ad;
    int peer = awaited(watcher);
    if (peer < 0 || !has_sent_last_probe(watcher))
        return;
    if (watcher->has_news)
        watcher->glances = GLANCES;
    watcher->has_news = false;
    watcher->outgoing = (struct probe){mail_received(ad->mail, peer), watcher->chain};
    if (still_waits(watcher))
        colld_send(ad->channels[CHANNEL_PROBES], &watcher->outgoing, sizeof watcher->outgoing,
                   COLLD_BYTE, peer, TAG_PROBE, &watcher->send);
}

static void glance(struct watcher *watcher) {
    if (!still_waits(watcher)) {
        watcher->glances = 0;
        return;
    }
    watcher->glances--;
    read_probes(watcher);
    if (watcher->has_news)
        send_probe(watcher);
}

/* Probes are repeated, since a peer forgets those that come before its own wait. They slow down
 * after a second, when the likely cause is a slow rank. */
static void look(struct watcher *watcher) {
    colld_ad *ad = watcher->ad;
    uint64_t wait = atomic_load(&ad->watch.wait);
    watcher->looks++;
    if (wait != watcher->wait) {
        watcher->wait = wait;
        watcher->since = watcher->looks;
        watcher->has_news = false;
        watcher->chain = (struct chain){atomic_load(&ad->watch.collectives), 1, ad->rank};
    }
    uint64_t age = awaited(watcher) == AWAITS_NOTHING ? 0 : watcher->looks - watcher->since;
    bool is_due = age > 0 && (age < LOOKS_PER_S || age % LOOKS_PER_S == 0);
    if (age > 0 && awaited(watcher) != AWAITS_COLLECTIVE)
        session_require(ad, colld_check(ad->group));
    if (is_due || watcher->looks % LOOKS_PER_CLEARING == 0)
        read_probes(watcher);
    if (is_due)
        send_probe(watcher);
}

static bool rest(struct watcher *watcher) {
    long ns = watcher->glances > 0 ? GLANCE_NS : LOOK_NS;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + ns) / NS_PER_S;
    until.tv_nsec = (until.tv_nsec + ns) % NS_PER_S;
    return sem_clockwait(&watcher->stop, CLOCK_MONOTONIC, &until) != 0;
}

static void *run(void *argument) {
    struct watcher *watcher = argument;
    while (rest(watcher)) {
        (watcher->glances > 0 ? glance : look)(watcher);
        has_sent_last_probe(watcher);
    }
    colld_wait(watcher->send);
    return NULL;
}

colld_status watch_start(colld_ad *ad) {
    struct watcher *watcher = calloc(1, sizeof *watcher);
    if (!watcher)
        return ad_out_of_memory();
    watcher->ad = ad;
    sem_init(&watcher->stop, 0, 0);
    watch_end(&ad->watch);

    /* The application's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&watcher->thread, NULL, run, watcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(watcher);
        return ad_error(COLLD_ERR_RESOURCE, "cannot start a thread (%s)", strerror(failure));
    }
    ad->watch.watcher = watcher;
    return COLLD_OK;
}

void watch_stop(colld_ad *ad) {
    struct watcher *watcher = ad->watch.watcher;
    if (!watcher)
        return;
    sem_post(&watcher->stop);
    pthread_join(watcher->thread, NULL);
    sem_destroy(&watcher->stop);
    free(watcher);
}
