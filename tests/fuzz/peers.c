#include "tests/fuzz/peers.h"

#include "daemon/base/alloc.h"
#include "daemon/net/channel.h"
#include "daemon/net/link.h"
#include "daemon/net/sockets.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

/* The first messages on a link, as daemon/net/link.c numbers them. */
enum { KIND_CARD, KIND_ADMITTED, KINDS_RECALLED = 64 };

struct channel {
    struct endpoint remote;
    const struct channel_handlers *handlers;
    void *owner;
    bool is_open;
    LIST_ENTRY(channel) among_all;
};

static LIST_HEAD(, channel) channels;
static struct endpoint last_dialed;

static struct {
    size_t bytes;
    uint8_t body[MAX_PEER_MESSAGE_BYTES];
} last_heard[KINDS_RECALLED];

STAND_IN(unguarded_connect);
STAND_IN(channel_create);
STAND_IN(channel_destroy);
STAND_IN(channel_send);
STAND_IN(channel_heard_ns);

int stand_in_unguarded_connect(int fd, struct endpoint to) {
    (void)fd;
    last_dialed = to;
    errno = to.address % 2 ? ECONNREFUSED : EINPROGRESS;
    return -1;
}

struct channel *stand_in_channel_create(struct event_base *base, int fd, bool dialed,
                                        const struct keyring *keyring,
                                        const struct channel_handlers *handlers, void *owner) {
    (void)base, (void)dialed, (void)keyring;
    close(fd);
    struct channel *channel = must_allocate(1, sizeof *channel);
    *channel = (struct channel){last_dialed, handlers, owner};
    LIST_INSERT_HEAD(&channels, channel, among_all);
    return channel;
}

void stand_in_channel_destroy(struct channel *channel) {
    LIST_REMOVE(channel, among_all);
    free(channel);
}

void stand_in_channel_send(struct channel *channel, const void *message, size_t bytes) {
    uint64_t kind;
    memcpy(&kind, message, sizeof kind);
    assert(channel->is_open && kind < KINDS_RECALLED);
    last_heard[kind].bytes = MIN(bytes - sizeof kind, sizeof last_heard->body);
    memcpy(last_heard[kind].body, (const uint8_t *)message + sizeof kind, last_heard[kind].bytes);
}

uint64_t stand_in_channel_heard_ns(const struct channel *channel) {
    (void)channel;
    return now_ns();
}

size_t peers_recall(uint64_t kind, void *body) {
    memcpy(body, last_heard[kind].body, last_heard[kind].bytes);
    return last_heard[kind].bytes;
}

void peers_forget(void) {
    for (size_t kind = 0; kind < KINDS_RECALLED; kind++)
        last_heard[kind].bytes = 0;
}

struct node_info peer_info(uint32_t peer) {
    return (struct node_info){peer + 1, {0, peer + 1}, "peer"};
}

static struct channel *find_channel(uint32_t peer) {
    struct channel *channel = LIST_FIRST(&channels);
    while (channel && !endpoint_equals(channel->remote, peer_info(peer).control))
        channel = LIST_NEXT(channel, among_all);
    return channel;
}

/* The message ends where its block does, so that its end is watched. Returns false if the link has
 * gone. */
static bool deliver(struct tape *tape, const struct channel *channel, uint64_t kind,
                    const void *body, size_t bytes) {
    uint8_t draft[sizeof kind + MAX_PEER_MESSAGE_BYTES] = {0};
    memcpy(draft, &kind, sizeof kind);
    memcpy(draft + sizeof kind, body, bytes);
    bytes = tape_damage(tape, draft, sizeof kind + bytes, sizeof draft);
    void *message = memcpy(must_allocate(bytes, 1), draft, bytes);
    bool alive = channel->handlers->received(channel->owner, message, bytes);
    free(message);
    return alive;
}

static bool greet(struct tape *tape, struct channel *channel, uint32_t peer) {
    struct card card = {peer_info(peer), .lane_count = 1};
    channel->is_open = true;
    channel->handlers->opened(channel->owner);
    return deliver(tape, channel, KIND_CARD, &card, sizeof card) &&
           deliver(tape, channel, KIND_ADMITTED, "", 0);
}

void peer_send(struct tape *tape, uint32_t peer, uint64_t kind, const void *body, size_t bytes) {
    struct error ignored;
    link_to(peer_info(peer).control, &ignored);
    struct channel *channel = find_channel(peer);
    if (channel && (channel->is_open || greet(tape, channel, peer)))
        deliver(tape, channel, kind, body, bytes);
}

void peers_break(struct tape *tape) {
    const struct channel *channel = find_channel(tape_below(tape, PEERS));
    if (channel)
        channel->handlers->broken(channel->owner, tape_below(tape, FATE_REJECTED + 1), "broken");
}
