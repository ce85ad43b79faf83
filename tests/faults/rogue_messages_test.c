/* A client sends the daemon what the library never would, or misuses the files that it is given. */
#include "proto/memfd.h"
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/rogue.h"
#include "tests/support/dice.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RANDOM_REQUESTS = 500 };

static int attach(const struct rank *rank) {
    struct error error;
    int socket = attach_connect(rank->identity.socket, &error);
    assert_true(socket >= 0);
    return socket;
}

static struct error answer_to(int socket, const void *message, size_t bytes) {
    struct attach_reply reply;
    struct attach_files files;
    assert_int_equal(attach_send(socket, message, bytes, NULL), bytes);
    assert_int_equal(attach_receive(socket, &reply, sizeof reply, &files), sizeof reply);
    attach_files_close(&files);
    return reply.result;
}

static void assert_hung_up_on(int socket, const void *message, size_t bytes) {
    struct error answer = answer_to(socket, message, bytes);
    assert_int_equal(answer.status, COLLD_ERR_REFUSED);
    assert_says(answer.text, "does not understand");
    assert_int_equal(recv(socket, &(char){0}, 1, 0), 0);
    close(socket);
}

static void send_a_short_message(struct rank *rank) {
    struct attach_request request = rogue_join_request(rank);
    assert_hung_up_on(attach(rank), &request, 1);
    assert_hung_up_on(attach(rank), &request, sizeof request - 1);
}

static void send_a_long_message(struct rank *rank) {
    struct attach_request requests[2] = {rogue_join_request(rank)};
    assert_hung_up_on(attach(rank), requests, sizeof requests);
}

static void speak_out_of_turn(struct rank *rank) {
    static const uint32_t kinds[] = {
        0, ATTACH_GROUP_OPEN, ATTACH_GROUP_CLOSE, ATTACH_LEAVE, ATTACH_GROUP_FAIL, UINT32_MAX};
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        struct attach_request request = {PROTOCOL_VERSION, .kind = kinds[i]};
        assert_hung_up_on(attach(rank), &request, sizeof request);
    }
    struct attach_request join = rogue_join_request(rank);
    assert_hung_up_on(rogue_join(rank).socket, &join, sizeof join);
}

static void ask_to_join_nonsense(struct rank *rank) {
    struct attach_request requests[5];
    for (size_t i = 0; i < ARRAY_LEN(requests); i++)
        requests[i] = rogue_join_request(rank);
    memset(requests[0].join.job, 'x', sizeof requests[0].join.job);
    memset(requests[1].join.algorithm, 'x', sizeof requests[1].join.algorithm);
    requests[2].join.size = 0;
    requests[3].join.size = UINT32_MAX;
    requests[4].join.rank = UINT32_MAX;
    int socket = attach(rank);
    for (size_t i = 0; i < ARRAY_LEN(requests); i++)
        assert_int_equal(answer_to(socket, &requests[i], sizeof requests[i]).status,
                         COLLD_ERR_INVALID);
}

static void ask_for_impossible_groups(struct rank *rank) {
    static const struct {
        uint64_t id;
        uint32_t ranks[2];
        uint64_t count;
    } groups[] = {{0, {0, 1}, 2}, {1, {0, 1}, 0},          {1, {0, 1}, 3}, {1, {0, 1}, UINT64_MAX},
                  {1, {0, 2}, 2}, {1, {0, UINT32_MAX}, 2}, {1, {0, 0}, 2}, {1, {1, 1}, 2}};
    struct rogue rogue = rogue_join(rank);
    struct error error;
    for (size_t i = 0; i < ARRAY_LEN(groups); i++)
        assert_int_equal(rogue_ask_for_group(&rogue, groups[i].id, groups[i].ranks, groups[i].count,
                                             &error, NULL),
                         COLLD_ERR_INVALID);
    uint32_t other = !rogue.rank;
    assert_int_equal(rogue_ask_for_group(&rogue, 1, &other, 1, &error, NULL), COLLD_ERR_INVALID);
    assert_int_equal(rogue_ask_for_group(&rogue, 1, &rogue.rank, 1, &error, NULL), COLLD_OK);
    assert_int_equal(rogue_ask_for_group(&rogue, 1, &rogue.rank, 1, &error, NULL),
                     COLLD_ERR_INVALID);
}

/* The ranks use the same few ids for groups that they disagree about. */
static void open_close_and_fail_groups_at_random(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    struct dice dice = dice_for(1, rogue.rank, 0);
    for (int i = 0; i < RANDOM_REQUESTS; i++) {
        struct attach_request request = {.kind = dice_one_in(&dice, 3) ? ATTACH_GROUP_FAIL
                                                                       : ATTACH_GROUP_CLOSE,
                                         .group = dice_roll(&dice, 4),
                                         .operation = dice_bits(&dice) >> dice_roll(&dice, 64)};
        memset(&request.failure, (int)dice_roll(&dice, 256), sizeof request.failure);
        uint32_t ranks[] = {rogue.rank, (uint32_t)dice_roll(&dice, rogue.size)};
        struct error error;
        assert_int_equal(attach_notify(rogue.socket, &request, &error), COLLD_OK);
        rogue_ask_for_group(&rogue, dice_roll(&dice, 4), ranks, 1 + dice_roll(&dice, 2), &error,
                            NULL);
    }
    json_decref(node_status(rank->cluster, rank->node));
}

static void send_descriptors(struct rank *rank) {
    struct attach_request request = {PROTOCOL_VERSION, .kind = ATTACH_ADDRESS};
    struct attach_files files = {.count = MAX_ATTACH_FILES};
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    for (int i = 0; i < files.count; i++)
        files.fds[i] = ends[1];
    assert_int_equal(attach_send(attach(rank), &request, sizeof request, &files), sizeof request);
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0); /* The daemon has kept none. */
}

static void never_read_a_reply(struct rank *rank) {
    struct attach_request request = {PROTOCOL_VERSION, .kind = ATTACH_STATUS};
    int socket = attach(rank);
    while (attach_send(socket, &request, sizeof request, NULL) > 0)
        continue;
    assert_true(errno == EPIPE || errno == ECONNRESET);
}

static void assert_cannot_resize(int fd) {
    assert_int_equal(ftruncate(fd, 0), -1);
    assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) + 1), -1);
}

static void tamper_with_the_files(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    for (int file = 0; file < FILE_FIRST_LANE; file++)
        assert_cannot_resize(rogue.files.fds[file]);

    int charter = rogue.files.fds[FILE_CHARTER];
    assert_int_equal(pwrite(charter, "x", 1, 0), -1);
    assert_int_equal(fallocate(charter, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4 * KIB),
                     -1);
    assert_null(memfd_map(charter, 0, 4 * KIB, true));
    void *view = memfd_map(charter, 0, 4 * KIB, false);
    assert_non_null(view);
    assert_int_equal(mprotect(view, 4 * KIB, PROT_READ | PROT_WRITE), -1);
    assert_int_equal(madvise(view, 4 * KIB, MADV_REMOVE), -1);
}

/* A write to a full eventfd blocks, and all who hold it share the flag that says so. A lane
 * summons a lane for each chunk that it has filled, unless the hall says that it need not. */
static void jam_the_summons(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    int jammed = rogue.files.fds[FILE_FIRST_LANE];
    struct rogue_group group = rogue_open_group(&rogue, 1);
    struct ring_entry *entry = board_entry(&group.board, group.member, 0);
    entry->signature = (struct signature){.collective = COLL_BARRIER, .element_bytes = 1};
    entry->chunks = UINT32_MAX;
    entry->stamp = entry_stamp(0, 0);
    rogue_summon(&rogue, &group);
    AWAIT(group.board.head->slots[1].progress > 100);

    eventfd_t summonses;
    while (eventfd_write(jammed, UINT64_MAX - 1) != 0)
        eventfd_read(jammed, &summonses);
    assert_int_equal(fcntl(jammed, F_SETFL, 0), 0);
    for (int i = 0; i < 50; i++, nap())
        hall_set_watched(rogue.hall, 0, group.charter.head->index, false);
    rank_meet(rank);
}

static const struct row {
    const char *name;
    const char *placement;
    rank_fn *body;
} rows[] = {
    {"sends a short message", "0", send_a_short_message},
    {"sends a long message", "0", send_a_long_message},
    {"speaks out of turn", "0", speak_out_of_turn},
    {"asks to join nonsense", "0", ask_to_join_nonsense},
    {"asks for impossible groups", "01", ask_for_impossible_groups},
    {"opens, closes and fails groups at random", "0101", open_close_and_fail_groups_at_random},
    {"sends descriptors", "0", send_descriptors},
    {"never reads a reply", "0", never_read_a_reply},
    {"tampers with the files", "0", tamper_with_the_files},
    {"jams the summons", "01", jam_the_summons},
};

static void a_rogue_harms_no_other_job(void **state) {
    const struct row *row = *state;
    const struct cluster *cluster = drill_shared()->cluster;
    struct bystander *bystander = bystander_start(cluster, "012");
    ranks_run(cluster, (struct ranks_options){
                           .placement = row->placement, .body = row->body, .body_joins = true});
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

int main(void) {
    int failures = RUN_DRILL_ROWS(rows, a_rogue_harms_no_other_job);
    return failures + drills_stop();
}
