/* A process that is attached to this daemon. */
#pragma once

#include "daemon/control.h"

#include <sys/queue.h>
#include <sys/types.h>

struct inquiry;
struct job;

struct client {
    uint64_t id;
    enum {
        CLIENT_ATTACHED,
        CLIENT_INQUIRING, /* It waits for a report. */
        CLIENT_JOINING,   /* The root has been told. */
        CLIENT_STARTING,  /* It is in a job whose nodes are getting ready. */
        CLIENT_RUNNING,
    } state;
    uid_t uid;
    pid_t pid;
    struct event *socket;
    struct event *exit; /* A forked child keeps the socket open, so the process is watched too. */

    unsigned parcels; /* Replies with descriptors, since it was last seen to have read all. */

    struct inquiry *queued;
    struct attach_join join;
    struct link *root; /* While it is joining, since: */
    uint64_t since_ns;
    struct job *job;
    LIST_ENTRY(client) among_all;
};

/* Takes a connected socket. */
void client_accept(int fd, struct endpoint unused);

/* Answers a process that there is no descriptor for, and hangs up. */
void client_apologize(int fd);

struct client *client_find(uint64_t id);
void clients_visit(void (*visit)(const struct client *client, void *context), void *context);

/* `files` may be NULL. A client that does not read its replies is hung up on. */
void client_reply(struct client *client, const struct error *result,
                  const struct attach_files *files);

/* Ends a join that has failed. */
void client_refuse(struct client *client, const struct error *why);

void clients_link_broken(struct link *link, const struct error *why);
void clients_clear(void);
