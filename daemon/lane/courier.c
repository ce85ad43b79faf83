#include "daemon/lane/courier.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/greeting.h"
#include "daemon/lane/mail.h"

#include <string.h>

#define JOB_CREDIT_BYTES (4 * MIB)
#define PEER_CREDIT_BYTES (32 * MIB)
/* Every job has this much whatever the others hold, so small calls never pay for an offer. */
#define SURE_CREDIT_BYTES (128 * KIB)
/* Less than this waits for a message that goes the same way. */
#define REPAY_BYTES (SURE_CREDIT_BYTES / 2)

enum { POLLS_TO_FAIL = 1000 };

struct outgoing {
    struct sending sending;
    TAILQ_ENTRY(outgoing) waiting; /* For a pull, or for its peer to be met. */
    uint64_t peer_id;
    uint32_t node;
    struct receipt *receipt;
    struct header header;
    const void *data;
    size_t bytes;
    uint8_t packed[];
};

struct peer {
    uint64_t id;
    ucp_ep_h endpoint;
    bool met;
    bool failed;
    size_t spent;
    struct traffic traffic;
    TAILQ_HEAD(, outgoing) queue;
    uint8_t worker_address[MAX_WORKER_ADDRESS_BYTES];
};

static size_t price_of(size_t bytes) {
    return sizeof(struct parcel) + bytes;
}

static void finish(struct outgoing *message, bool sent) {
    struct receipt *receipt = message->receipt;
    free(message);
    if (receipt)
        receipt->done(receipt, sent);
}

static void on_sent(struct sending *sending, ucs_status_t status) {
    struct outgoing *message = (struct outgoing *)sending;
    if (status != UCS_OK && status != UCS_ERR_CANCELED)
        mail_peer_failed(message->peer_id, ucs_status_string(status));
    finish(message, status == UCS_OK);
}

static void on_peer_failure(void *argument, ucp_ep_h endpoint, ucs_status_t status) {
    (void)endpoint;
    struct peer *peer = argument;
    peer->failed = true;
    mail_peer_failed(peer->id, ucs_status_string(status));
}

static struct peer *add_peer(struct lane *lane, uint64_t id) {
    struct peer *peer = must_allocate(1, sizeof *peer);
    peer->id = id;
    TAILQ_INIT(&peer->queue);
    index_add(&lane->peers, &peer->id);
    return peer;
}

static struct peer *peer_of(struct lane_job *job, uint32_t node) {
    const struct node_info *info = &job->share->nodes[node];
    struct peer *peer = index_find(&job->lane->peers, info->id);
    if (peer)
        return peer;
    mail_needs_peer(info);
    return add_peer(job->lane, info->id);
}

static void transmit(struct lane *lane, struct peer *peer, struct outgoing *message) {
    if (peer->met && !peer->endpoint && !peer->failed) {
        ucp_err_handler_t on_failure = {on_peer_failure, peer};
        ucs_status_t status =
            transport_connect(&lane->transport, peer->worker_address, on_failure, &peer->endpoint);
        if (status != UCS_OK)
            on_peer_failure(peer, NULL, status);
        else
            greeting_send(lane, peer->endpoint, peer->id);
    }
    if (!peer->met || peer->failed) {
        TAILQ_INSERT_TAIL(&peer->queue, message, waiting);
        return;
    }
    peer->traffic.messages_sent++;
    peer->traffic.bytes_sent += message->bytes;
    lane->traffic.messages_sent++;
    lane->traffic.bytes_sent += message->bytes;
    transport_send(peer->endpoint, &message->header, sizeof message->header, message->data,
                   message->bytes, &message->sending);
}

static struct outgoing *take_queued(struct peer *peer) {
    struct outgoing *message = TAILQ_FIRST(&peer->queue);
    if (message)
        TAILQ_REMOVE(&peer->queue, message, waiting);
    return message;
}

void courier_meet_peer(struct lane *lane, const struct card *card) {
    if (lane->index >= card->lane_count)
        return;
    struct peer *peer = index_find(&lane->peers, card->node.id);
    if (!peer)
        peer = add_peer(lane, card->node.id);
    memcpy(peer->worker_address, card->worker_addresses[lane->index], sizeof peer->worker_address);
    peer->met = true;
    for (struct outgoing *message; !peer->failed && (message = take_queued(peer));)
        transmit(lane, peer, message);
}

void courier_drop_peer(struct lane *lane, uint64_t id) {
    struct peer *peer = index_find(&lane->peers, id);
    if (!peer)
        return;
    /* The guard has cut its connections, and UCX must find that out first. If a live one is closed
     * in the middle of a send, UCX 1.13 later uses it after freeing it. */
    for (int poll = 0; peer->endpoint && !peer->failed && poll < POLLS_TO_FAIL; poll++)
        transport_poll(&lane->transport);
    index_remove(&lane->peers, &peer->id);
    if (peer->endpoint)
        transport_disconnect(peer->endpoint);
    for (struct outgoing *message; (message = take_queued(peer));)
        finish(message, false);
    free(peer);
}

void courier_drop_all_peers(struct lane *lane) {
    for (const struct peer *peer; (peer = index_any(&lane->peers));)
        courier_drop_peer(lane, peer->id);
}

struct traffic courier_traffic(const struct lane *lane, uint64_t id) {
    const struct peer *peer = index_find(&lane->peers, id);
    return peer ? peer->traffic : (struct traffic){0};
}

/* Every message takes along the credit that is owed. */
static void dispatch(struct lane_job *job, struct peer *peer, struct outgoing *message,
                     enum message_kind kind) {
    struct account *account = &job->accounts[message->node];
    message->sending.sent = on_sent;
    message->peer_id = peer->id;
    message->header.job = job->id;
    message->header.node = job->share->node;
    message->header.kind = kind;
    message->header.credit = (uint32_t)account->owed;
    account->owed = 0;
    transmit(job->lane, peer, message);
}

void courier_signal(struct lane_job *job, uint32_t node, const struct header *header,
                    enum message_kind kind) {
    struct outgoing *message = must_allocate(1, sizeof *message);
    message->node = node;
    message->header = *header;
    dispatch(job, peer_of(job, node), message, kind);
}

static bool take_credit(struct account *account, struct peer *peer, size_t price) {
    size_t spent = account->spent + price;
    if (spent > JOB_CREDIT_BYTES ||
        (spent > SURE_CREDIT_BYTES && peer->spent + price > PEER_CREDIT_BYTES))
        return false;
    account->spent = spent;
    peer->spent += price;
    return true;
}

static void regain_credit(struct account *account, struct peer *peer, size_t bytes) {
    account->spent -= MIN(bytes, account->spent);
    if (peer)
        peer->spent -= MIN(bytes, peer->spent);
}

/* Returns NULL if memory runs out. */
static struct outgoing *outgoing_create(uint32_t node, const struct header *header,
                                        const struct extents *data, bool packs,
                                        struct receipt *receipt) {
    struct outgoing *message = malloc(sizeof *message + (packs ? data->bytes : 0));
    if (!message)
        return NULL;
    *message = (struct outgoing){.node = node, .receipt = receipt, .header = *header};
    message->data = packs ? message->packed : data->list[0].data;
    message->bytes = data->bytes;
    if (packs) {
        struct extent whole = {message->packed, data->bytes};
        struct extents packed = extents_of(&whole);
        extents_copy(&packed, data);
    }
    return message;
}

void courier_send_segments(struct lane_job *job, uint32_t node, const struct extents *data,
                           struct receipt *receipt) {
    struct outgoing *message =
        must(outgoing_create(node, &(struct header){0}, data, true, receipt));
    dispatch(job, peer_of(job, node), message, MESSAGE_SEGMENTS);
}

bool courier_send(struct lane_job *job, uint32_t node, const struct header *header,
                  const struct extents *data, struct receipt *receipt) {
    struct outgoing *message = outgoing_create(node, header, data, data->count != 1, receipt);
    if (!message)
        return false;
    struct peer *peer = peer_of(job, node);
    if (take_credit(&job->accounts[node], peer, price_of(data->bytes))) {
        dispatch(job, peer, message, MESSAGE_DATA);
    } else {
        TAILQ_INSERT_TAIL(&job->offered, message, waiting);
        courier_signal(job, node, header, MESSAGE_OFFER);
    }
    return true;
}

static void answer_pull(struct lane_job *job, const struct address *address) {
    struct outgoing *message;
    TAILQ_FOREACH (message, &job->offered, waiting) {
        if (memcmp(&message->header.address, address, sizeof *address) == 0) {
            TAILQ_REMOVE(&job->offered, message, waiting);
            dispatch(job, peer_of(job, message->node), message, MESSAGE_PULLED);
            return;
        }
    }
}

bool courier_receive(struct lane_job *job, const struct header *header, size_t bytes) {
    struct peer *peer = peer_of(job, header->node);
    peer->traffic.messages_received++;
    peer->traffic.bytes_received += bytes;
    job->lane->traffic.messages_received++;
    job->lane->traffic.bytes_received += bytes;
    regain_credit(&job->accounts[header->node], peer, header->credit);
    if (header->kind == MESSAGE_PULL)
        answer_pull(job, &header->address);
    return header->kind != MESSAGE_PULL && header->kind != MESSAGE_CREDIT;
}

void courier_repay(struct lane_job *job, const struct header *header, size_t bytes) {
    if (header->kind != MESSAGE_DATA)
        return;
    struct account *account = &job->accounts[header->node];
    bool was_due = account->owed >= REPAY_BYTES;
    account->owed += price_of(bytes);
    /* A single large message can wait too: most plans answer it with one of their own. */
    if (account->owed >= JOB_CREDIT_BYTES / 2 || (was_due && price_of(bytes) < REPAY_BYTES))
        courier_signal(job, header->node, &(struct header){0}, MESSAGE_CREDIT);
}

void courier_cancel(struct lane_job *job, uint64_t group, uint64_t operation) {
    for (struct outgoing *message = TAILQ_FIRST(&job->offered), *next; message; message = next) {
        next = TAILQ_NEXT(message, waiting);
        const struct address *address = &message->header.address;
        if (address->group == group && address->operation >= operation) {
            TAILQ_REMOVE(&job->offered, message, waiting);
            finish(message, false);
        }
    }
}

void courier_settle(struct lane_job *job) {
    for (uint32_t node = 0; node < job->share->node_count; node++) {
        struct account *account = &job->accounts[node];
        if (account->spent > 0)
            regain_credit(account, index_find(&job->lane->peers, job->share->nodes[node].id),
                          account->spent);
    }
}
