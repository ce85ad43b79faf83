#include "tests/fuzz/visitors.h"

#include "daemon/group.h"
#include "daemon/inspect/journals.h"
#include "proto/memfd.h"
#include "tests/fuzz/control_plane.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct visitor {
    uint64_t client; /* 0 while it has no socket. */
    int socket;
} visitors[VISITORS + 1]; /* The last only inquires. */

static struct attach_join job_join;

void visitors_start(uint32_t ranks, uint32_t root_port) {
    job_join =
        (struct attach_join){"job", .size = ranks, .root_port = root_port, .timeout_ms = 60000};
}

struct attach_join visitor_join_of(uint32_t rank) {
    struct attach_join join = job_join;
    join.rank = rank;
    return join;
}

const struct client *visitor_client(uint32_t visitor) {
    return client_find(visitors[visitor].client);
}

static void note_newest(const struct client *client, void *newest) {
    *(uint64_t *)newest = MAX(*(uint64_t *)newest, client->id);
}

static void hang_up(struct visitor *visitor) {
    if (visitor->client)
        close(visitor->socket);
    visitor->client = 0;
}

static void attach(struct visitor *visitor) {
    int pair[2];
    hang_up(visitor);
    assert(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, pair) == 0);
    client_accept(pair[0], (struct endpoint){0});
    clients_visit(note_newest, &visitor->client);
    visitor->socket = pair[1];
}

static void read_replies(const struct visitor *visitor) {
    struct attach_reply reply;
    struct attach_files files;
    for (ssize_t got; (got = attach_receive(visitor->socket, &reply, sizeof reply, &files)) > 0;) {
        assert(got == sizeof reply && memchr(reply.result.text, 0, sizeof reply.result.text));
        attach_files_close(&files);
    }
}

static void send_request(struct tape *tape, struct visitor *visitor,
                         const struct attach_request *request, const struct attach_files *files) {
    struct attach_request message[2] = {*request};
    message->version = PROTOCOL_VERSION;
    if (!client_find(visitor->client))
        attach(visitor);
    attach_send(visitor->socket, message,
                tape_damage(tape, message, sizeof *message, sizeof message), files);
    control_plane_settle();
    read_replies(visitor);
}

void visitor_join(struct tape *tape, uint32_t visitor) {
    struct attach_request request = {.kind = ATTACH_JOIN, .join = visitor_join_of(visitor)};
    send_request(tape, &visitors[visitor], &request, NULL);
}

/* A group's id is the set of its ranks, so that its members agree on both. */
static void list_ranks(struct tape *tape, const struct client *client,
                       struct attach_request *request) {
    const struct job *job = client->job;
    uint32_t *list =
        hall_rank_list(job->share->hall, job->join.size, job->seats[client->join.rank].local_rank);
    for (uint32_t rank = 0; rank < MIN(job->join.size, 64U); rank++)
        if (request->group >> rank & 1)
            list[request->open.rank_count++] = rank;
    tape_damage(tape, list, request->open.rank_count * sizeof *list, 0);
    request->open.ledger = control_plane_pick_ledger(tape, job);
}

/* The main thread reads these when a rank goes, and for a status or a reload. */
static void write_to_board(struct tape *tape, const struct client *client, uint64_t id) {
    const struct group *group = index_find(&client->job->groups_by_id, id);
    if (!group)
        return;
    const struct board *board = &group->share->board;
    uint32_t member = tape_below(tape, board->members);
    board->head->members[member].done = tape_number(tape);
    board_entry(board, member, 0)->stamp = tape_number(tape);
    tape_scribble(tape, board->head->tallies, sizeof board->head->tallies);
}

/* And these for an inquiry. The call began at some time since the fuzzer did, or long before. */
static void write_to_journal(struct tape *tape, const struct client *client, uint64_t group) {
    const struct job *job = client->job;
    struct journal *journal =
        (struct journal *)journal_of(job, job->seats[client->join.rank].local_rank);
    struct journal_record record = {.began = 1, .group = group};
    record.call = (uint8_t)tape_below(tape, CALL_KINDS + 1);
    record.number = tape_number(tape);
    record.peer = (uint32_t)tape_number(tape);
    journal_begin(journal, &record);
    if (tape_below(tape, 4) < 3)
        journal->awaited = record;
    if (tape_below(tape, 4) == 3)
        tape_scribble(tape, journal, offsetof(struct journal, records[2]));
}

/* Any other patience would let the clock decide what an input does. */
static struct attach_inquiry pick_inquiry(struct tape *tape) {
    struct attach_inquiry inquiry = {"job",
                                     .patience_ms = tape_below(tape, 4) < 3 ? MAX_PATIENCE_MS : 0};
    inquiry.job[tape_below(tape, 4) ^ 3] = '\0';
    return inquiry;
}

static struct attach_files pick_table(struct tape *tape) {
    char text[64] = "colld-table 1\nbcast -> chain\n";
    size_t bytes = tape_damage(tape, text, strlen(text), sizeof text);
    return (struct attach_files){1, {memfd_from_bytes("table", text, bytes)}};
}

void visitors_request(struct tape *tape) {
    uint32_t visitor = tape_below(tape, 1 + tape_below(tape, VISITORS));
    const struct client *client = visitor_client(visitor);
    bool is_running = client && client->state == CLIENT_RUNNING;
    struct attach_request request = {.kind = 1 + tape_below(tape, ATTACH_GROUP_OVERDUE)};
    if (is_running && request.kind <= ATTACH_JOIN) /* Out of turn, which damage finds anyway. */
        request.kind = request.kind % 2 ? ATTACH_SHRINK : ATTACH_GROUP_OPEN;
    struct attach_files files = {0};
    request.group = tape_number(tape);
    request.operation = tape_number(tape);

    if (request.kind == ATTACH_JOIN)
        request.join = visitor_join_of(visitor);
    else if (request.kind == ATTACH_TABLE)
        files = pick_table(tape);
    else if (request.kind >= ATTACH_STATUS && request.kind <= ATTACH_ABORT)
        request.inquiry = pick_inquiry(tape);
    else if (request.kind == ATTACH_GROUP_OPEN && is_running)
        list_ranks(tape, client, &request);
    else
        request.failure.status = tape_number(tape);
    if (is_running && tape_below(tape, 4) == 3)
        write_to_board(tape, client, request.group);
    send_request(tape, &visitors[visitor], &request, &files);
    attach_files_close(&files);
}

void visitors_wait_and_inquire(struct tape *tape) {
    uint64_t group = tape_number(tape);
    uint32_t waiters = tape_byte(tape);
    for (uint32_t visitor = 0; visitor < VISITORS; visitor++) {
        const struct client *client = visitor_client(visitor);
        if (client && client->state == CLIENT_RUNNING && waiters >> visitor & 1)
            write_to_journal(tape, client, group);
    }
    struct attach_request request = {.kind = ATTACH_WHY + tape_below(tape, 4)};
    request.inquiry = pick_inquiry(tape);
    send_request(tape, &visitors[VISITORS], &request, NULL);
}

void visitors_hang_up(struct tape *tape) {
    hang_up(&visitors[tape_below(tape, VISITORS + 1)]);
    if (tape_below(tape, 2) == 0)
        control_plane_settle();
}

void visitors_stop(void) {
    for (uint32_t visitor = 0; visitor <= VISITORS; visitor++)
        hang_up(&visitors[visitor]);
}
