/* The daemons that a job runs on: this node's own, or private ones that end with the job. */
#pragma once

#include "proto/error.h"
#include "tools/colldctl/run/supervisor.h"

enum { MAX_PRIVATE_DAEMONS = 64, SOCKET_PATH_BYTES = 108 };

struct daemon_options {
    int nodes;       /* 0: one daemon, with no network. */
    const char *key; /* The text of one. It goes with `nodes`. */
    /* These go to colld as they are, unless NULL. */
    const char *listen;
    const char *device;
    const char *table;
    const char *workers;
};

struct key_text {
    char text[65];
};
struct key_text daemons_make_key(void);

/* Whether the options rule out the node's own daemon. */
static inline bool daemons_must_be_private(const struct daemon_options *options) {
    return options->nodes > 0 || options->device || options->table || options->workers;
}

struct daemons {
    int count;
    bool networked;
    char folder[64]; /* For the key and sockets. Empty when the node's own daemon serves. */
    struct daemon {
        pid_t pid; /* 0 unless it is private and running. */
        char socket[SOCKET_PATH_BYTES];
    } nodes[MAX_PRIVATE_DAEMONS];
};

/* The one beside colldctl. Returns an exit status, having explained a failure. */
int daemons_find_colld(char path[PATH_MAX]);

/* Both explain a failure and return an exit status. Stop must follow start, even a failed one. */
int daemons_start(struct daemons *daemons, const struct daemon_options *options);
int daemons_stop(struct daemons *daemons);

/* NULL stands for the node's own daemon. */
const char *daemons_socket(const struct daemons *daemons, int node);

/* Asks a daemon for its "address:port", which then is `reply->text`. */
colld_status daemons_ask_address(const struct daemons *daemons, int node, struct error *reply);

/* If `exit` is that of a private daemon, says so and returns true. */
bool daemons_report_loss(struct daemons *daemons, const struct event *exit);
