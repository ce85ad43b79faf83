#include "tools/colldctl/measure/crew.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/cli.h"

#include <string.h>

void must_succeed(colld_status status) {
    if (status != COLLD_OK)
        exit(cli_fail("%s", colld_last_error()));
}

static int address_compare(const void *left, const void *right) {
    return strcmp(left, right);
}

/* Ranks are on one node if they have one daemon. It sorts the addresses. */
static struct group_shape find_shape(char (*all)[COLLD_ADDRESS_BYTES], uint32_t ranks) {
    struct group_shape shape = {.participants[GROUPING_RANKS] = ranks};
    for (uint32_t i = 0; i < ranks; i++)
        shape.participants[GROUPING_RUNS] += i == 0 || strcmp(all[i], all[i - 1]) != 0;
    qsort(all, ranks, sizeof *all, address_compare);
    for (uint32_t i = 0, first = 0; i < ranks; i++) {
        if (strcmp(all[i], all[first]) != 0)
            first = i;
        shape.participants[GROUPING_NODES] += i == first;
        shape.ranks_per_node = MAX(shape.ranks_per_node, i - first + 1);
    }
    return shape;
}

struct crew crew_join(void) {
    struct crew crew = {0};
    must_succeed(colld_join(NULL, &crew.world));
    uint32_t ranks = colld_size(crew.world);
    char own[COLLD_ADDRESS_BYTES] = "";
    char(*all)[COLLD_ADDRESS_BYTES] = must_allocate(ranks, sizeof own);
    must_succeed(colld_daemon_address(NULL, own));
    must_succeed(colld_allgather(crew.world, own, all, sizeof own, COLLD_BYTE, NULL));
    memcpy(crew.root, all[0], sizeof crew.root);
    crew.shape = find_shape(all, ranks);
    free(all);
    return crew;
}

bool crew_all_agree(const struct crew *crew, bool agrees) {
    must_succeed(
        colld_allreduce(crew->world, &agrees, &agrees, 1, COLLD_BOOL, COLLD_LOGICAL_AND, NULL));
    return agrees;
}

void crew_combine(const struct crew *crew, double *values, size_t count, colld_op op) {
    must_succeed(colld_allreduce(crew->world, values, values, count, COLLD_FLOAT64, op, NULL));
}
