/* A council while it sits: what one node holds of it, and how it speaks to the others. */
#pragma once

#include "daemon/ballot.h"
#include "daemon/job.h"

/* One of the group's nodes, in the order of their first ranks. */
struct delegate {
    uint32_t node;
    uint32_t ranks;
    enum { STANDING_GOOD, STANDING_DEAD, STANDING_SILENT } standing;

    struct link *link; /* On which it was asked: */
    enum word asked;
    enum word answered;
    unsigned redials;

    struct link *asker_link; /* On which it waits for an answer to: */
    enum word question;
};

struct council {
    struct job *job;
    struct ballot_message about; /* Its verdict is the one that this node has accepted. */
    uint32_t *ranks;
    uint8_t *present;

    int *lines; /* By local rank: where a rank that has called hears the verdict, or -1. */
    struct verdict own_vote;
    uint64_t since_ns; /* When the first of them called. */

    struct delegate *delegates;
    uint32_t delegate_count;
    uint32_t own_place;
    uint32_t leader;
    bool has_voted;
    bool proposing;

    struct event *turn;
    LIST_ENTRY(council) in_job;
};

const struct seat *council_seat(const struct council *council, uint32_t index);
uint32_t council_place(const struct council *council, const struct delegate *delegate);

/* NULL if the node has none of the group's ranks. */
struct delegate *council_delegate(const struct council *council, uint32_t node);

/* All steps are taken from the loop, never from inside another module's call. */
void council_reconsider(const struct council *council);

/* The result points into the council. */
struct ballot council_say(const struct council *council, enum word word, uint32_t to);
void council_ask(const struct council *council, struct delegate *delegate, enum word word);
void council_answer(const struct council *council, struct delegate *delegate, enum word word);

/* One whose link was only cut is asked again, a few times. */
void delegate_give_up(struct delegate *delegate, enum fate fate);

void council_destroy(struct council *council);
