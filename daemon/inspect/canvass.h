/* Puts a question to a set of daemons, this one among them, and waits only so long for them. */
#pragma once

#include "daemon/inspect/question.h"

#include <sys/queue.h>

struct witness {
    struct node_info node;
    enum response response;
    uint8_t *body; /* Of the last round's answer. Whoever sets it to NULL must free it. */
    size_t bytes;
    uint64_t asked_ns; /* Both since 1970. */
    uint64_t answered_ns;
    struct link *link; /* While its answer is awaited. */
};

struct canvass {
    uint64_t round; /* 0 between rounds. */
    struct question question;
    struct witness *witnesses;
    uint32_t count;
    uint32_t awaited;
    bool is_routine; /* It comes so often that a node that cannot be reached is left alone. */
    struct event *end;
    void (*ended)(void *owner);
    void *owner;
    LIST_ENTRY(canvass) among_open;
};

/* The caller fills in the question before each round. */
struct canvass *canvass_create(uint32_t asker, const struct node_info *nodes, uint32_t count,
                               void *owner);

/* Not during a round. */
void canvass_destroy(struct canvass *canvass);

/* Starts a round, among those that have given every answer so far. `ended` is called once, from the
 * loop. */
void canvass_ask(struct canvass *canvass, const void *tail, size_t tail_bytes, uint64_t patience_ns,
                 void (*ended)(void *owner));

/* "given", "no_job", "busy", "silent" or "unreachable". */
const char *response_name(enum response response);

/* Returns false if the answer is malformed. */
bool canvass_receive(struct link *link, const void *body, size_t bytes);
void canvasses_link_broken(const struct link *link);

/* Ends every round at once, and those that follow from them. */
void canvasses_clear(void);
