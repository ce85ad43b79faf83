/* Cuts between the hosts of a cluster. A set of hosts is a string of their digits, such as "02". */
#pragma once

#include "tests/support/cluster.h"

/* `hook` is "input" or "output", and `packets` a condition for nft. */
void partition_drop(const struct cluster *cluster, int host, const char *hook, const char *packets);

/* The listeners drop every packet from the speakers. */
void partition_one_way(const struct cluster *cluster, const char *speakers, const char *listeners);
void partition_both_ways(const struct cluster *cluster, const char *side, const char *other_side);

void partitions_heal(const struct cluster *cluster);
