#include "tools/colldctl/run/placement.h"

#include "tools/colldctl/cli.h"

#include <string.h>

static int place_as_listed(struct job_options *job, int nodes, const char *list) {
    int count = 0;
    for (const char *rest = list; rest; count++) {
        const char *comma = strchr(rest, ',');
        char node[24];
        snprintf(node, sizeof node, "%.*s", (int)strcspn(rest, ","), rest);
        if (count < job->ranks)
            job->node_of_rank[count] = (int)cli_number("a node in --placement", node, 0, nodes - 1);
        rest = comma ? comma + 1 : NULL;
    }
    if (count != job->ranks)
        return cli_usage_error("--placement needs a node for each of %d ranks, but lists %d",
                               job->ranks, count);
    return EXIT_SUCCESS;
}

static int room_on(const struct job_options *job, int node) {
    return job->hosts.counts_slots ? job->hosts.hosts[node].slots : MAX_LOCAL_RANKS;
}

/* There are enough slots for all. */
static void fill_slots(struct job_options *job, int nodes, bool in_blocks) {
    int taken[MAX_HOSTS] = {0};
    for (int rank = 0, node = 0; rank < job->ranks; rank++) {
        while (taken[node] == room_on(job, node))
            node = (node + 1) % nodes;
        job->node_of_rank[rank] = node;
        taken[node]++;
        if (!in_blocks)
            node = (node + 1) % nodes;
    }
}

static int check_room(const struct job_options *job) {
    int taken[MAX_HOSTS] = {0};
    for (int rank = 0; rank < job->ranks; rank++) {
        int node = job->node_of_rank[rank];
        if (++taken[node] > room_on(job, node))
            return cli_usage_error("%s has room for only %d ranks", job->hosts.hosts[node].name,
                                   room_on(job, node));
    }
    return EXIT_SUCCESS;
}

static int place_by_rule(struct job_options *job, int nodes, const char *how) {
    bool in_blocks = !how || strcmp(how, "block") == 0;
    if (!in_blocks && strcmp(how, "round-robin") != 0)
        return cli_usage_error(
            "--placement takes block, round-robin or a list such as 0,1,1,2, not \"%s\"", how);
    if (job->hosts.counts_slots) {
        if (job->ranks > job->hosts.slots)
            return cli_usage_error("the hosts have %d slots, too few for %d ranks",
                                   job->hosts.slots, job->ranks);
        fill_slots(job, nodes, in_blocks);
        return EXIT_SUCCESS;
    }
    for (int rank = 0; rank < job->ranks; rank++)
        job->node_of_rank[rank] = in_blocks ? rank * nodes / job->ranks : rank % nodes;
    return EXIT_SUCCESS;
}

int placement_apply(struct job_options *job, const char *how) {
    if (job->hosts.count == 0 && job->ranks > MAX_LOCAL_RANKS)
        return cli_usage_error("one machine takes at most %d ranks; add --hosts", MAX_LOCAL_RANKS);
    int nodes = job->hosts.count > 0 ? job->hosts.count : job->daemons.nodes;
    if (nodes == 0)
        return how ? cli_usage_error("--placement needs --nodes or --hosts") : EXIT_SUCCESS;
    int status = how && strspn(how, "0123456789") > 0 ? place_as_listed(job, nodes, how)
                                                      : place_by_rule(job, nodes, how);
    return status == EXIT_SUCCESS && job->hosts.count > 0 ? check_room(job) : status;
}
