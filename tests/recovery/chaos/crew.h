/* A job that checks every result, and shrinks and goes on after every fault that it can outlive. */
#pragma once

#include "tests/support/dice.h"
#include "tests/support/ranks.h"

#include <stdatomic.h>

enum { CREW_SIZE = 8 };

/* The only reasons for which a rank may give up. The test states them before it strikes. */
struct excuses {
    _Atomic uint64_t daemon_lost_until_ns[MAX_NODES];
    _Atomic uint64_t cut_off_until_ns;
};

struct crew;

/* Its placement and its work are drawn from the dice. `excuses` must be in shared memory. */
struct crew *crew_start(const struct cluster *cluster, const struct excuses *excuses,
                        struct dice *dice);

/* Returns when the ranks that still run have done new work in one group of exactly those ranks. */
void crew_await_unity(struct crew *crew);

int crew_count_running(const struct crew *crew);

/* Sends SIGKILL or SIGSTOP to a rank that still runs, if there is one. */
void crew_strike(struct crew *crew, int signal, struct dice *dice);
void crew_resume(const struct crew *crew);

/* Fails the test unless every rank was killed, had an excuse, or went on to the end. */
void crew_finish(struct crew *crew);
