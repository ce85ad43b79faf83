#include "proto/board.h"

#include "proto/memfd.h"

#include <sys/mman.h>

struct layout {
    struct board board;
    size_t entries_offset;
    size_t areas_offset;
};

static struct layout lay_out(uint32_t size, uint32_t members) {
    struct board board = {.members = members, .area_bytes = board_area_bytes(size)};

    /* Enough chunks in flight to keep every member busy. */
    board.slot_count = 8;
    while (board.slot_count < MIN(2 * members, MAX_SLOTS))
        board.slot_count *= 2;

    /* The odd part keeps the members' stamps out of each other's cache sets. */
    size_t entry_bytes = sizeof(struct ring_entry) + (size_t)SIDES * size * sizeof(struct span);
    board.entry_bytes = round_up(entry_bytes, 4 * KIB) + 2 * CACHE_LINE;

    size_t head_bytes = sizeof *board.head + members * sizeof board.head->members[0];
    size_t entries = round_up(head_bytes, 4 * KIB);
    size_t areas = round_up(entries + board.entry_bytes * members * RING_ENTRIES, 4 * KIB);
    board.bytes = areas + board.slot_count * board_areas_per_slot(members) * board.area_bytes;
    return (struct layout){board, entries, areas};
}

size_t board_bytes(uint32_t size, uint32_t members) {
    return lay_out(size, members).board.bytes;
}

bool board_map(struct board *board, int fd, uint32_t size, uint32_t members) {
    struct layout layout = lay_out(size, members);
    uint8_t *memory = memfd_map(fd, 0, layout.board.bytes, true);
    if (!memory)
        return false;
    *board = layout.board;
    board->head = (struct board_head *)memory;
    board->entries = memory + layout.entries_offset;
    board->areas = memory + layout.areas_offset;
    return true;
}

void board_unmap(struct board *board) {
    if (board->head)
        munmap(board->head, board->bytes);
    board->head = NULL;
}
