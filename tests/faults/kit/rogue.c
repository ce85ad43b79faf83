#include "tests/faults/kit/rogue.h"

#include "proto/memfd.h"
#include "tests/faults/kit/wire.h"

#include <stdio.h>

struct attach_request rogue_join_request(const struct rank *rank) {
    struct sockaddr_in root = wire_address(rank->identity.root);
    struct attach_request request = {PROTOCOL_VERSION, ATTACH_JOIN,
                                     .join = {.rank = (uint32_t)rank->rank,
                                              .size = (uint32_t)rank->size,
                                              .root_address = root.sin_addr.s_addr,
                                              .root_port = ntohs(root.sin_port),
                                              .timeout_ms = PATIENCE_NS / NS_PER_MS}};
    const char *algorithm = rank->identity.algorithm;
    snprintf(request.join.job, sizeof request.join.job, "%s", rank->identity.job);
    snprintf(request.join.algorithm, sizeof request.join.algorithm, "%s",
             algorithm ? algorithm : "");
    return request;
}

struct rogue rogue_join(const struct rank *rank) {
    struct error error;
    struct attach_request request = rogue_join_request(rank);
    struct rogue rogue = {attach_connect(rank->identity.socket, &error),
                          .rank = (uint32_t)rank->rank, .size = (uint32_t)rank->size};
    if (rogue.socket < 0 || attach_call(rogue.socket, &request, &error, &rogue.files) != COLLD_OK)
        fail_msg("%s", error.text);

    struct charter world;
    assert_true(charter_map(&world, rogue.files.fds[FILE_CHARTER]));
    rogue.local_rank = world.seats[rogue.rank].local_rank;
    rogue.ledger = world.head->ledger;
    rogue.hall =
        memfd_map(rogue.files.fds[FILE_HALL], 0, hall_bytes(rogue.size, world.head->members), true);
    assert_non_null(rogue.hall);
    charter_unmap(&world);
    return rogue;
}

colld_status rogue_ask_for_group(const struct rogue *rogue, uint64_t id, const uint32_t *ranks,
                                 uint64_t count, struct error *result, struct attach_files *files) {
    struct attach_request request = {
        .kind = ATTACH_GROUP_OPEN, .group = id, .open = {count, rogue->ledger}};
    memcpy(hall_rank_list(rogue->hall, rogue->size, rogue->local_rank), ranks,
           MIN(count, rogue->size) * sizeof *ranks);
    return attach_call(rogue->socket, &request, result, files);
}

struct rogue_group rogue_open_group(const struct rogue *rogue, uint64_t id) {
    uint32_t ranks[MAX_TEST_RANKS];
    for (uint32_t rank = 0; rank < rogue->size; rank++)
        ranks[rank] = rank;
    struct rogue_group group;
    struct error error;
    if (rogue_ask_for_group(rogue, id, ranks, rogue->size, &error, &group.files) != COLLD_OK)
        fail_msg("%s", error.text);
    assert_true(charter_map(&group.charter, group.files.fds[FILE_CHARTER]));
    assert_true(board_map(&group.board, group.files.fds[FILE_BOARD], rogue->size,
                          group.charter.head->members));
    group.member = group.charter.seats[rogue->rank].member;
    return group;
}

void rogue_close_group(const struct rogue *rogue, struct rogue_group *group) {
    struct attach_request request = {.kind = ATTACH_GROUP_CLOSE, .group = group->charter.head->id};
    struct error error;
    assert_int_equal(attach_notify(rogue->socket, &request, &error), COLLD_OK);
    board_unmap(&group->board);
    charter_unmap(&group->charter);
    attach_files_close(&group->files);
}

void rogue_summon(const struct rogue *rogue, const struct rogue_group *group) {
    for (int file = FILE_FIRST_LANE; file < rogue->files.count; file++) {
        uint32_t lane = (uint32_t)(file - FILE_FIRST_LANE);
        hall_set_watched(rogue->hall, lane, group->charter.head->index, false);
        hall_summon(rogue->hall, lane, group->charter.head->index, rogue->files.fds[file]);
    }
}
