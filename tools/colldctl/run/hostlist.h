/* The hosts of a job, as --hosts and --hostfile give them. */
#pragma once

#include <stdbool.h>

enum { MAX_HOSTS = 1000 };

struct host {
    char name[320]; /* As ssh takes it, so perhaps with a user. */
    int slots;
};

struct hostlist {
    struct host *hosts; /* Each is there once. NULL while there are none. */
    int count;
    int slots;
    bool counts_slots; /* Some host came with a number, or came twice. */
};

/* Both add to the list, and return an exit status, having explained a failure. */
int hostlist_add_names(struct hostlist *list, const char *names);
int hostlist_add_file(struct hostlist *list, const char *path);
