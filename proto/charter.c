#include "proto/charter.h"

#include "proto/memfd.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PARTITION_ARRAYS = 4 };

static size_t charter_bytes(size_t size) {
    size_t arrays = 1 + (size_t)GROUPINGS * PARTITION_ARRAYS;
    return sizeof(struct charter_head) + size * sizeof(struct seat) +
           arrays * (size + 1) * sizeof(uint32_t) + size;
}

static void find_arrays(struct charter *charter) {
    size_t length = charter->head->size + 1;
    charter->seats = (struct seat *)(charter->head + 1);
    charter->member_ranks = (uint32_t *)(charter->seats + charter->head->size);
    for (size_t g = 0; g < GROUPINGS; g++) {
        uint32_t *first = charter->member_ranks + (1 + g * PARTITION_ARRAYS) * length;
        charter->partitions[g] = (struct partition){.count = charter->head->participants[g],
                                                    .participant_of = first,
                                                    .position_of = first + length,
                                                    .rank_at = first + 2 * length,
                                                    .start = first + 3 * length};
    }
    charter->departed = (_Atomic uint8_t *)(charter->partitions[GROUPINGS - 1].start + length);
}

/* Participants are numbered in the order of their first ranks. */
static bool assign_participants(struct charter *charter) {
    uint32_t size = charter->head->size;
    uint32_t nodes = 1;
    for (uint32_t rank = 0; rank < size; rank++)
        nodes = MAX(nodes, charter->seats[rank].node + 1);
    struct {
        uint32_t members;
        uint32_t participant;
    } *seen = calloc(nodes, sizeof *seen);
    if (!seen)
        return false;

    struct partition *by = charter->partitions;
    for (uint32_t rank = 0; rank < size; rank++) {
        struct seat *seat = &charter->seats[rank];
        seat->member = seen[seat->node].members++;
        if (seat->member == 0)
            seen[seat->node].participant = by[GROUPING_NODES].count++;
        if (rank == 0 || seat[-1].node != seat->node)
            by[GROUPING_RUNS].count++;
        by[GROUPING_NODES].participant_of[rank] = seen[seat->node].participant;
        by[GROUPING_RUNS].participant_of[rank] = by[GROUPING_RUNS].count - 1;
        by[GROUPING_RANKS].participant_of[rank] = by[GROUPING_RANKS].count++;
        if (seat->node == charter->head->node)
            charter->member_ranks[charter->head->members++] = rank;
    }
    free(seen);
    return true;
}

/* A counting sort of the ranks by participant. */
static void assign_positions(struct partition *partition, uint32_t size) {
    for (uint32_t rank = 0; rank < size; rank++)
        partition->position_of[rank] = partition->start[partition->participant_of[rank] + 1]++;
    for (uint32_t participant = 0; participant < partition->count; participant++)
        partition->start[participant + 1] += partition->start[participant];
    for (uint32_t rank = 0; rank < size; rank++) {
        partition->position_of[rank] += partition->start[partition->participant_of[rank]];
        partition->rank_at[partition->position_of[rank]] = rank;
    }
}

static bool fill(struct charter *charter, const struct seat *seats, uint32_t size, uint32_t node) {
    charter->head->failed_from = NEVER_FAILED;
    charter->head->editions[1].from = UINT64_MAX;
    charter->head->size = size;
    charter->head->node = node;
    find_arrays(charter);
    memcpy(charter->seats, seats, size * sizeof *seats);
    if (!assign_participants(charter))
        return false;
    for (size_t g = 0; g < GROUPINGS; g++) {
        assign_positions(&charter->partitions[g], size);
        charter->head->participants[g] = charter->partitions[g].count;
    }
    return true;
}

int charter_create(struct charter *charter, const struct seat *seats, uint32_t size,
                   uint32_t node) {
    *charter = (struct charter){.bytes = charter_bytes(size)};
    int fd = memfd_make("colld-charter", charter->bytes);
    if (fd < 0)
        return -1;
    charter->head = memfd_map(fd, 0, charter->bytes, true);
    if (charter->head && memfd_make_read_only(fd) && fill(charter, seats, size, node))
        return fd;
    charter_unmap(charter);
    close(fd);
    return -1;
}

void charter_keep_first_choices(struct charter *charter) {
    if (charter->head->editions[0].choices.declines)
        charter->head->first_choices = charter->head->editions[0].choices;
}

bool charter_map(struct charter *charter, int fd) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return false;
    charter->bytes = (size_t)file.st_size;
    charter->head = memfd_map(fd, 0, charter->bytes, false);
    if (charter->head)
        find_arrays(charter);
    return charter->head != NULL;
}

void charter_unmap(struct charter *charter) {
    if (charter->head)
        munmap(charter->head, charter->bytes);
    charter->head = NULL;
}

bool charter_fail(struct charter *charter, uint64_t operation, const struct error *why) {
    struct charter_head *head = charter->head;
    if (!failure_is_news(operation, why, head->failed_from, head->broken))
        return false;
    if (!head->broken && why->status != STATUS_DEPARTED) {
        head->breakage = *why;
        head->broken = true;
    }
    if (operation >= head->failed_from)
        return true;
    struct error *failure = &head->failures[(head->failure_count + 1) % 2];
    *failure = *why;
    if (failure->status == STATUS_DEPARTED)
        failure->status = COLLD_ERR_PEER_LOST;
    head->failure_count++;
    head->failed_from = operation;
    return true;
}

void charter_note_departure(struct charter *charter, uint32_t world_rank) {
    uint32_t size = charter->head->size;
    /* In most groups, the search ends where it starts. */
    for (uint32_t i = 0, rank = world_rank % size; i < size; i++, rank = (rank + 1) % size) {
        if (charter->seats[rank].world_rank == world_rank) {
            charter->departed[rank] = true;
            return;
        }
    }
}

const struct error *charter_failure(const struct charter *charter) {
    return &charter->head->failures[charter->head->failure_count % 2];
}
