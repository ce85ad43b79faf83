#include "tests/faults/kit/partition.h"

#include <stdio.h>

void partition_drop(const struct cluster *cluster, int host, const char *hook,
                    const char *packets) {
    char command[512];
    snprintf(command, sizeof command,
             "nft 'table ip cut { chain %s { type filter hook %s priority 0; %s drop; }; }'", hook,
             hook, packets);
    hosts_run(&cluster->hosts, host, command);
}

void partition_one_way(const struct cluster *cluster, const char *speakers, const char *listeners) {
    char addresses[MAX_NODES * 16] = "";
    for (size_t used = 0; *speakers; speakers++)
        used += (size_t)snprintf(addresses + used, sizeof addresses - used, "%s" HOST_SUBNET "%d",
                                 used ? "," : "", *speakers - '0' + 1);
    char packets[sizeof addresses + 16];
    snprintf(packets, sizeof packets, "ip saddr { %s }", addresses);
    for (; addresses[0] && *listeners; listeners++)
        partition_drop(cluster, *listeners - '0', "input", packets);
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
