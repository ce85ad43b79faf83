/* What this rank holds of a window. It is the origin of its own accesses, and the target of those
 * to its part. The job's lock guards it all.
 *
 * A fence is one collective, which tells each rank how much was aimed at it in the epoch. The rank
 * then waits for that much. A faster rank may be in the next epoch by then, but no further. */
#pragma once

#include "client/state.h"

/* A put, a get or an accumulate. */
struct access {
    uint8_t *data;
    uint64_t bytes;
    uint64_t offset;
    struct line *line;
    uint8_t kind; /* An enum packet_kind. */
    uint8_t type;
    uint8_t op; /* 0 replaces. */
};

struct origin {
    struct access *stack; /* The epoch's accesses. It keeps its capacity. */
    size_t count;
    size_t capacity;
    size_t issued;          /* Those before this one are wholly in their pipes. */
    uint64_t issued_bytes;  /* Of the next. */
    uint64_t unhurried;     /* The bytes that wait for more to travel with. */
    uint64_t missing_bytes; /* Of gets. */
    uint64_t *weights;      /* By target: the sum of packet_weight. */
    bool is_issuing;
    LIST_ENTRY(colld_window) among_issuing;
};

/* The packets from one origin that cannot take effect yet, each followed by its data. */
struct backlog {
    struct line *line;
    uint8_t *bytes;
    size_t used;
    size_t capacity;
};

struct target {
    /* By the parity of the epoch: */
    uint64_t weights[2];
    struct backlog *backlogs[2]; /* By origin. */
    LIST_HEAD(, reply) replies;
};

struct colld_window {
    uint64_t id;
    uint32_t number; /* Among its group's, from 1. */
    struct group *group;
    uint8_t *memory;
    bool owns_memory;
    uint64_t *sizes; /* By rank. */
    uint64_t epoch;  /* The fences that have ended. Epoch 0 takes no access. */
    bool is_fencing;
    struct error failure; /* Once it is set, nothing touches the user's memory. */
    struct origin origin;
    struct target target;
    LIST_ENTRY(colld_window) in_group;
};

/* What a packet counts for in its target's total. */
static inline uint64_t packet_weight(enum packet_kind kind, uint64_t bytes) {
    return kind == PACKET_GET ? 1 : bytes;
}

/* origin.c */

/* Returns false, with the stack as it was, if memory runs out. */
bool origin_push(struct colld_window *window, const struct access *access, uint32_t target);

/* Whether enough has gathered to be worth a journey. */
bool origin_has_enough(const struct colld_window *window);

/* Lets the accesses go, however few they are. */
void origin_hurry(struct colld_window *window);
enum outcome origins_issue(struct job *job, enum effort effort);
void origin_take_answer(struct colld_window *window, const struct packet *packet,
                        struct stretch data);
bool origin_is_done(const struct colld_window *window);

/* Empties the stack. */
void origin_reset(struct colld_window *window);

/* target.c */

void target_take_access(struct colld_window *window, struct line *line, const struct packet *packet,
                        struct stretch data);
bool target_is_done(const struct colld_window *window, uint64_t weight);

/* Applies the epoch's accumulates, and then what has come early for the next. */
void target_next_epoch(struct colld_window *window);
void target_cancel(struct colld_window *window);
void target_fini(struct colld_window *window);

/* window.c */

/* For a group that is being freed: its windows fail from now on. */
void windows_close(struct group *group);
