#include "tests/faults/kit/partition.h"

#include <stdio.h>

void partition_one_way(const struct cluster *cluster, const char *speakers, const char *listeners) {
    char rules[MAX_NODES * 32] = "";
    for (size_t used = 0; *speakers; speakers++)
        used += (size_t)snprintf(rules + used, sizeof rules - used,
                                 "ip saddr " HOST_SUBNET "%d drop; ", *speakers - '0' + 1);
    char command[sizeof rules + 128];
    snprintf(command, sizeof command,
             "nft 'table ip cut { chain input { type filter hook input priority 0; %s}; }'", rules);
    for (; *listeners; listeners++)
        hosts_run(&cluster->hosts, *listeners - '0', command);
}

void partition_both_ways(const struct cluster *cluster, const char *side, const char *other_side) {
    partition_one_way(cluster, side, other_side);
    partition_one_way(cluster, other_side, side);
}

/* Adding the table first lets a host that has none delete it. */
void partitions_heal(const struct cluster *cluster) {
    for (int host = 0; host < cluster->hosts.count; host++)
        hosts_run(&cluster->hosts, host, "nft 'add table ip cut; delete table ip cut'");
}
