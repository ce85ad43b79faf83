/* The messages between `colldctl run` and its agent on a host, which travel over ssh's stdin and
 * stdout. When the launcher's side ends, for whatever reason, the agent ends all that it started.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PULSE_S = 5, SILENCE_S = 60 };

enum message_kind {
    /* From the agent. */
    MESSAGE_HELLO,  /* Text: its version. */
    MESSAGE_READY,  /* Text: its daemon's address, or nothing if it has none with a key. */
    MESSAGE_OUTPUT, /* What its ranks wrote. */
    MESSAGE_WANTS_INPUT,
    MESSAGE_RANK_EXIT, /* A struct rank_exit. */
    MESSAGE_DAEMON_LOST,
    /* From the launcher. */
    MESSAGE_ORDER,   /* The next part of it; see order.h. */
    MESSAGE_PREPARE, /* Text: the key for a private daemon, or nothing for the host's own. */
    MESSAGE_START,   /* Text: the job's root. */
    MESSAGE_INPUT,   /* For rank 0. Empty at the end. */
    MESSAGE_SIGNAL,  /* An int. */
    MESSAGE_CLOSE_OUTPUT,
    MESSAGE_PULSE, /* Lets the agent tell a cut link from a quiet job. */
};

struct rank_exit {
    int rank;
    int wait_status;
};

/* So much can be written without blocking to a pipe that poll calls writable. */
enum { MAX_MESSAGE_BYTES = PIPE_BUF };

struct message {
    uint16_t kind;
    uint16_t bytes;
    union {
        char text[MAX_MESSAGE_BYTES + 1]; /* A terminator is added on receipt. */
        struct rank_exit exit;
        int signal;
    };
};

struct channel {
    int in; /* -1 once it has ended. */
    int out;
    bool in_step; /* Whatever the login shell printed has been passed over. */
    size_t received;
    struct message message;
};

/* The first thing that an agent sends. */
void channel_greet(const struct channel *channel);

/* They block. A failure shows as the end of `in`. */
void channel_send(const struct channel *channel, enum message_kind kind, const void *data,
                  size_t bytes);
void channel_send_text(const struct channel *channel, enum message_kind kind, const char *text);

/* Reads once, so it does not block if `in` is readable. Returns a message once that is whole. */
const struct message *channel_receive(struct channel *channel);
