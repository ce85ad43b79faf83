/* Any messages from daemons that hold the key, about a job that has ranks here. Its root is this
 * daemon or a peer. */
#include "daemon/ballot.h"
#include "daemon/inspect/attendance.h"
#include "daemon/inspect/question.h"
#include "daemon/inspect/rank_state.h"
#include "daemon/service.h"
#include "tests/fuzz/control_plane.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/peers.h"
#include "tests/fuzz/visitors.h"

#include <string.h>
#include <unistd.h>

enum { MAX_JOB_RANKS = VISITORS + PEERS, FIRST_PEER_JOB = 8 };

static const char TABLE[] = "colld-table 1\nreduce -> chain\n";

/* The first ranks are here, and then each peer has one. */
static uint32_t local_ranks;
static uint32_t peer_count;

struct draft {
    size_t bytes;
    uint8_t body[MAX_PEER_MESSAGE_BYTES];
};

static void append(struct draft *draft, const void *data, size_t bytes) {
    memcpy(draft->body + draft->bytes, data, bytes);
    draft->bytes += bytes;
}

/* Returns how many. A group's id is the set of its ranks. */
static uint32_t append_ranks(struct draft *draft, uint64_t group) {
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < local_ranks + peer_count; rank++) {
        if (group != WORLD_GROUP && !(group >> rank & 1))
            continue;
        append(draft, &rank, sizeof rank);
        count++;
    }
    return count;
}

static void send_from(struct tape *tape, uint32_t peer, uint64_t kind, const void *body,
                      size_t bytes) {
    peer_send(tape, peer, kind, body, bytes);
    control_plane_settle();
}

static void send_join(struct tape *tape, uint32_t peer, enum control_kind kind) {
    struct control_join message = {1, getuid(), visitor_join_of(local_ranks + peer)};
    send_from(tape, peer, kind, &message, sizeof message);
}

static uint64_t client_of(uint32_t rank) {
    const struct client *client = rank < local_ranks ? visitor_client(rank) : NULL;
    return client ? client->id : 0;
}

static void send_map(struct tape *tape) {
    struct control_map map = {.job = FIRST_PEER_JOB + tape_below(tape, 2),
                              .join = visitor_join_of(0),
                              .uid = getuid(),
                              .node_count = 1 + peer_count,
                              .lanes = 1,
                              .table_bytes = strlen(TABLE)};
    struct node_info nodes[1 + PEERS] = {0};
    map.node = tape_below(tape, map.node_count);
    nodes[map.node] = service.card.node;
    for (uint32_t peer = 0; peer < peer_count; peer++)
        nodes[peer + (peer >= map.node)] = peer_info(peer);

    struct draft draft = {0};
    append(&draft, &map, sizeof map);
    append(&draft, nodes, map.node_count * sizeof *nodes);
    uint32_t turn = tape_below(tape, 2) * tape_below(tape, map.join.size);
    for (uint32_t i = 0; i < map.join.size; i++) {
        uint32_t rank = (i + turn) % map.join.size;
        uint32_t peer = rank - local_ranks;
        struct map_rank seat = {client_of(rank),
                                rank < local_ranks ? map.node : peer + (peer >= map.node)};
        append(&draft, &seat, sizeof seat);
    }
    append(&draft, TABLE, map.table_bytes);
    send_from(tape, 0, CONTROL_MAP, draft.body, draft.bytes);
}

static void send_notice(struct tape *tape, uint32_t peer, enum control_kind kind) {
    const struct job *job = control_plane_pick_job(tape);
    struct control_notice notice = {.why = {COLLD_ERR_PEER_LOST, "lost"}};
    notice.job = job ? job->id : tape_number(tape);
    notice.ledger = job ? control_plane_pick_ledger(tape, job) : notice.job;
    if (kind != CONTROL_READY && kind != CONTROL_GO) {
        notice.group = tape_number(tape);
        notice.operation = tape_number(tape);
        notice.rank = tape_below(tape, MAX_JOB_RANKS + 1) - 1;
        notice.ways = tape_below(tape, 2 * WAY_LATER);
    }
    if (kind == CONTROL_FOUND)
        notice.ledger ^= tape_number(tape);

    struct draft draft = {0};
    append(&draft, &notice, sizeof notice);
    if (kind == CONTROL_TABLE)
        append(&draft, TABLE, strlen(TABLE));
    else if (kind == CONTROL_FOUND || kind == CONTROL_GROUP_OPEN)
        append_ranks(&draft, notice.group);
    send_from(tape, peer, kind, draft.body, draft.bytes);
}

static void send_ballot(struct tape *tape, uint32_t peer, struct draft *draft,
                        struct ballot_message *message) {
    message->word = WORD_HAIL + tape_below(tape, WORD_COUNTED_OUT);
    message->verdict.ballot ^= tape_below(tape, 4);
    message->verdict.motions ^= tape_below(tape, 4);
    memcpy(draft->body, message, sizeof *message);
    send_from(tape, peer, CONTROL_COUNCIL, draft->body, draft->bytes);
}

static void open_council(struct tape *tape, uint32_t peer) {
    const struct job *job = control_plane_pick_job(tape);
    struct ballot_message message = {.job = job ? job->id : 0};
    message.group = tape_number(tape);
    message.ledger = job ? control_plane_pick_ledger(tape, job) ^ tape_number(tape) : 0;
    message.sequence = tape_below(tape, 3);
    message.from = tape_below(tape, 1 + PEERS);
    struct draft draft = {sizeof message};
    message.size = append_ranks(&draft, message.group);
    for (uint32_t i = 0, absent = tape_byte(tape); i < message.size; i++)
        append(&draft, &(uint8_t){!(absent >> i & 1)}, 1);
    send_ballot(tape, peer, &draft, &message);
}

static void answer_council(struct tape *tape) {
    struct draft draft;
    struct ballot_message message;
    draft.bytes = peers_recall(CONTROL_COUNCIL, draft.body);
    if (draft.bytes < sizeof message)
        return;
    memcpy(&message, draft.body, sizeof message);
    message.from = (message.to + tape_byte(tape)) % (1 + PEERS);
    send_ballot(tape, tape_below(tape, PEERS), &draft, &message);
}

static void ask_question(struct tape *tape) {
    const struct job *job = control_plane_pick_job(tape);
    struct question question = {.job = job ? job->id : 0, .owner = getuid(), .name = "job"};
    question.from.asker = tape_below(tape, 2);
    question.topic = tape_below(tape, TOPICS);
    question.amount = tape_number(tape);
    struct draft draft = {0};
    append(&draft, &question, sizeof question);
    struct subject subject = {.call.group = tape_number(tape)};
    subject.call.call = tape_below(tape, CALLS_OBSERVED);
    subject.waiter = tape_below(tape, 4);
    subject.peer = tape_below(tape, 4);
    if (question.topic == TOPIC_ATTENDANCE)
        append(&draft, &subject, sizeof subject);
    else if (question.topic == TOPIC_ABORT)
        append(&draft, &(struct error){COLLD_ERR_ABORTED, "aborted"}, sizeof(struct error));
    send_from(tape, tape_below(tape, PEERS), CONTROL_QUESTION, draft.body, draft.bytes);
}

static void append_testimony(struct tape *tape, struct draft *draft, enum topic topic,
                             uint32_t rank) {
    if (topic == TOPIC_WAITS) {
        struct rank_state state = {rank, 1, .is_blocked = true, .open = {NS_PER_S}};
        state.process = PROCESS_STATES - 1 - tape_below(tape, PROCESS_STATES);
        state.open.call = tape_below(tape, CALLS_OBSERVED);
        state.peer = tape_below(tape, MAX_JOB_RANKS + 1);
        append(draft, &state, sizeof state);
    } else if (topic == TOPIC_ATTENDANCE) {
        append(draft, &(struct attendance){local_ranks + peer_count, 1}, sizeof(struct attendance));
        append_ranks(draft, WORLD_GROUP);
        append(draft, &(uint32_t){tape_byte(tape)}, sizeof(uint32_t));
    } else if (topic == TOPIC_DAEMON) {
        struct node_info peer = peer_info(tape_below(tape, PEERS));
        append(draft, "{}", sizeof "{}");
        append(draft, &peer, sizeof peer);
    } else {
        draft->bytes +=
            tape_read(tape, draft->body + draft->bytes, 8 * (size_t)tape_below(tape, 8));
    }
}

/* Every peer answers the last question that any was asked. */
static void answer_question(struct tape *tape) {
    struct draft draft;
    struct question question;
    if (peers_recall(CONTROL_QUESTION, draft.body) < sizeof question)
        return;
    memcpy(&question, draft.body, sizeof question);
    for (uint32_t peer = peer_count; peer-- > 0; question.from.place--) {
        struct answer answer = {question.from, tape_below(tape, 8) / 6 * (1 + tape_below(tape, 2))};
        draft.bytes = 0;
        append(&draft, &answer, sizeof answer);
        append_testimony(tape, &draft, question.topic, local_ranks + peer);
        send_from(tape, peer, CONTROL_ANSWER, draft.body, draft.bytes);
    }
}

static void send_any(struct tape *tape) {
    uint32_t peer = tape_below(tape, PEERS);
    enum control_kind kind = CONTROL_JOIN + tape_below(tape, CONTROL_COUNCIL - CONTROL_JOIN + 1);
    if (kind == CONTROL_JOIN || kind == CONTROL_WITHDRAW) {
        send_join(tape, peer, kind);
    } else if (kind == CONTROL_REFUSE) {
        struct control_refuse message = {client_of(tape_byte(tape)), {COLLD_ERR_REFUSED, "no"}};
        send_from(tape, peer, kind, &message, sizeof message);
    } else if (kind == CONTROL_MAP) {
        send_map(tape);
    } else if (kind == CONTROL_COUNCIL) {
        open_council(tape, peer);
    } else {
        send_notice(tape, peer, kind);
    }
}

/* Takes the job as far towards running as the tape says. */
static void start_job(struct tape *tape) {
    bool root_is_here = tape_below(tape, 2);
    uint32_t stages = 3 - tape_below(tape, 8) / 5 * (1 + tape_below(tape, 2));
    local_ranks = 1 + tape_below(tape, VISITORS - 1);
    peer_count = 1 + tape_below(tape, PEERS);
    visitors_start(local_ranks + peer_count, root_is_here ? 0 : peer_info(0).control.port);
    for (uint32_t rank = 0; rank < local_ranks; rank++)
        visitor_join(tape, rank);

    for (uint32_t peer = 0; root_is_here && stages > 1 && peer < peer_count; peer++)
        send_join(tape, peer, CONTROL_JOIN);
    for (uint32_t peer = 0; root_is_here && stages > 2 && peer < peer_count; peer++)
        send_notice(tape, peer, CONTROL_READY);
    if (!root_is_here && stages > 1)
        send_map(tape);
    if (!root_is_here && stages > 2)
        send_notice(tape, 0, CONTROL_GO);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static tape_step *const steps[] = {
        send_any,         send_any,         send_any,
        answer_council,   visitors_request, visitors_request,
        visitors_hang_up, peers_break,      visitors_wait_and_inquire,
        ask_question,     answer_question,  answer_question};
    struct tape tape = {data, bytes};
    control_plane_start();
    peers_forget();
    start_job(&tape);
    tape_play(&tape, steps, ARRAY_LEN(steps));
    control_plane_settle();
    visitors_stop();
    control_plane_stop();
    return 0;
}
