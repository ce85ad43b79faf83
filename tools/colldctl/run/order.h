/* What an agent is to run. It travels as a series of words that each end with a zero byte and begin
 * with a letter for their kind, so no shell ever sees an argument or a variable. */
#pragma once

#include "tools/colldctl/run/channel.h"
#include "tools/colldctl/run/job.h"

/* For one of the job's hosts. Returns an exit status, having explained a failure. */
int order_send(const struct channel *channel, const struct job_options *job, int host);

struct order {
    char *words;
    size_t bytes;

    /* From order_accept. */
    char **program;
    int ranks[MAX_LOCAL_RANKS];
    int rank_count;
    struct daemon_options daemons;
};

void order_add_part(struct order *order, const struct message *part);

/* Reads the words, and takes on the launcher's variables and working folder. Returns an exit
 * status, having explained a failure. */
int order_accept(struct order *order);

void order_fini(struct order *order);
