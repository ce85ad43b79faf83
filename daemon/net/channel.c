#include "daemon/net/channel.h"

#include "daemon/base/alloc.h"
#include "daemon/base/node.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

/* A stranger can make the daemon hold no more than the first message, which is a card. */
#define MAX_FIRST_MESSAGE_BYTES (sizeof(struct card) + KIB)
#define MAX_MESSAGE_BYTES (256 * MIB)

static const char MAGIC[8] = "colld\r\n";

struct greeting {
    char magic[sizeof MAGIC];
    uint64_t version; /* Also tells byte orders apart. */
    uint8_t nonce[32];
    uint8_t tags[MAX_KEYS][crypto_generichash_BYTES_MIN];
};

struct direction {
    uint8_t key[crypto_secretbox_KEYBYTES];
    uint8_t nonce[crypto_secretbox_NONCEBYTES];
};

struct channel {
    struct bufferevent *stream;
    const struct keyring *keyring;
    const struct channel_handlers *handlers;
    void *owner;
    bool dialed;
    enum { CHANNEL_GREETING, CHANNEL_OPEN, CHANNEL_TRUSTED } state;
    uint64_t heard_ns;
    struct greeting greeting;
    struct direction sending;
    struct direction receiving;
};

static void derive(struct direction *direction, const struct key *key, bool from_dialer,
                   const struct greeting *sender, const struct greeting *receiver) {
    struct {
        uint64_t from_dialer;
        struct greeting greetings[2];
    } input = {from_dialer, {*sender, *receiver}};
    crypto_generichash(direction->key, sizeof direction->key, (const uint8_t *)&input, sizeof input,
                       key->bytes, sizeof key->bytes);
}

static void make_tag(uint8_t *tag, const struct greeting *greeting, const struct key *key) {
    crypto_generichash(tag, sizeof greeting->tags[0], greeting->nonce, sizeof greeting->nonce,
                       key->bytes, sizeof key->bytes);
}

/* The first of the dialer's keys that both have, or NULL. A tag proves nothing: it can be replayed.
 */
static const struct key *pick_key(const struct channel *channel, const struct greeting *theirs) {
    for (size_t pair = 0; pair < (size_t)MAX_KEYS * MAX_KEYS; pair++) {
        size_t own = channel->dialed ? pair / MAX_KEYS : pair % MAX_KEYS;
        size_t other = channel->dialed ? pair % MAX_KEYS : pair / MAX_KEYS;
        uint8_t tag[sizeof theirs->tags[0]];
        if (own >= channel->keyring->count)
            continue;
        make_tag(tag, theirs, &channel->keyring->keys[own]);
        if (sodium_memcmp(tag, theirs->tags[other], sizeof tag) == 0)
            return &channel->keyring->keys[own];
    }
    return NULL;
}

#define WRONG_KEY "it does not have this daemon's key; give every node the same --key-file"

/* These return false if there is no more to do, or no more channel. */
static bool break_off(struct channel *channel, enum fate fate, const char *cause) {
    channel->handlers->broken(channel->owner, fate, cause);
    return false;
}

static bool read_greeting(struct channel *channel, struct evbuffer *input) {
    struct greeting theirs;
    /* Another version's greeting may be shorter. */
    ssize_t got = evbuffer_copyout(input, &theirs, sizeof theirs);
    if (got < (ssize_t)offsetof(struct greeting, nonce))
        return false;
    if (memcmp(theirs.magic, MAGIC, sizeof MAGIC) != 0)
        return break_off(channel, FATE_REJECTED, "it is not a colld daemon");
    if (theirs.version != PROTOCOL_VERSION) {
        char cause[128];
        snprintf(cause, sizeof cause,
                 "it speaks protocol %llu and this daemon %d; upgrade the older",
                 (unsigned long long)theirs.version, PROTOCOL_VERSION);
        return break_off(channel, FATE_REJECTED, cause);
    }
    if (got < (ssize_t)sizeof theirs)
        return false;
    evbuffer_drain(input, sizeof theirs);
    const struct key *key = pick_key(channel, &theirs);
    if (!key)
        return break_off(channel, FATE_REJECTED, WRONG_KEY);
    derive(&channel->sending, key, channel->dialed, &channel->greeting, &theirs);
    derive(&channel->receiving, key, !channel->dialed, &theirs, &channel->greeting);
    channel->state = CHANNEL_OPEN;
    channel->handlers->opened(channel->owner);
    return true;
}

static bool unseal(struct channel *channel, struct evbuffer *input, uint32_t bytes) {
    size_t sealed_bytes = bytes + crypto_secretbox_MACBYTES;
    uint8_t *message = must_allocate(1, sealed_bytes);
    evbuffer_drain(input, sizeof bytes);
    evbuffer_remove(input, message, sealed_bytes);
    struct direction *receiving = &channel->receiving;
    bool alive;
    if (crypto_secretbox_open_easy(message, message, sealed_bytes, receiving->nonce,
                                   receiving->key) != 0) {
        alive = break_off(channel, FATE_REJECTED,
                          channel->state == CHANNEL_TRUSTED ? "a message was damaged" : WRONG_KEY);
    } else {
        sodium_increment(receiving->nonce, sizeof receiving->nonce);
        channel->state = CHANNEL_TRUSTED;
        alive = channel->handlers->received(channel->owner, message, bytes);
    }
    free(message);
    return alive;
}

static bool read_message(struct channel *channel, struct evbuffer *input) {
    uint32_t bytes;
    if (channel->state == CHANNEL_TRUSTED)
        channel->heard_ns = now_ns();
    if (evbuffer_copyout(input, &bytes, sizeof bytes) != sizeof bytes)
        return false;
    if (bytes > (channel->state == CHANNEL_TRUSTED ? MAX_MESSAGE_BYTES : MAX_FIRST_MESSAGE_BYTES))
        return break_off(channel, FATE_REJECTED, "it sent an oversized message");
    return evbuffer_get_length(input) >= sizeof bytes + bytes + crypto_secretbox_MACBYTES &&
           unseal(channel, input, bytes);
}

static void on_readable(struct bufferevent *stream, void *argument) {
    struct channel *channel = argument;
    struct evbuffer *input = bufferevent_get_input(stream);
    while (channel->state == CHANNEL_GREETING ? read_greeting(channel, input)
                                              : read_message(channel, input))
        continue;
}

static void on_event(struct bufferevent *stream, short what, void *argument) {
    (void)stream;
    struct channel *channel = argument;
    if (what & BEV_EVENT_EOF)
        break_off(channel, FATE_CUT, "it closed the connection");
    else if (what & BEV_EVENT_ERROR)
        break_off(channel, fate_of_errno(errno), strerror(errno));
}

struct channel *channel_create(struct event_base *base, int fd, bool dialed,
                               const struct keyring *keyring,
                               const struct channel_handlers *handlers, void *owner) {
    struct channel *channel = must_allocate(1, sizeof *channel);
    *channel = (struct channel){.keyring = keyring,
                                .handlers = handlers,
                                .owner = owner,
                                .dialed = dialed,
                                .heard_ns = now_ns(),
                                .greeting.version = PROTOCOL_VERSION};
    memcpy(channel->greeting.magic, MAGIC, sizeof MAGIC);
    randombytes_buf(channel->greeting.nonce, sizeof channel->greeting.nonce);
    for (size_t i = 0; i < keyring->count; i++)
        make_tag(channel->greeting.tags[i], &channel->greeting, &keyring->keys[i]);

    int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    channel->stream = must(bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_setcb(channel->stream, on_readable, NULL, on_event, channel);
    if (dialed)
        bufferevent_socket_connect(channel->stream, NULL, 0);
    bufferevent_enable(channel->stream, EV_READ | EV_WRITE);
    bufferevent_write(channel->stream, &channel->greeting, sizeof channel->greeting);
    return channel;
}

/* What fits in the socket still goes out: it may tell the peer why the channel has ended. */
void channel_destroy(struct channel *channel) {
    struct evbuffer *output = bufferevent_get_output(channel->stream);
    evbuffer_unfreeze(output, true);
    if (evbuffer_get_length(output) > 0)
        evbuffer_write(output, bufferevent_getfd(channel->stream));
    bufferevent_free(channel->stream);
    sodium_memzero(channel, sizeof *channel);
    free(channel);
}

void channel_send(struct channel *channel, const void *message, size_t bytes) {
    uint32_t length = (uint32_t)bytes;
    size_t sealed_bytes = bytes + crypto_secretbox_MACBYTES;
    uint8_t *sealed = must_allocate(1, sealed_bytes);
    crypto_secretbox_easy(sealed, message, bytes, channel->sending.nonce, channel->sending.key);
    sodium_increment(channel->sending.nonce, sizeof channel->sending.nonce);
    if (bufferevent_write(channel->stream, &length, sizeof length) != 0 ||
        bufferevent_write(channel->stream, sealed, sealed_bytes) != 0)
        must(NULL);
    free(sealed);
}

uint64_t channel_heard_ns(const struct channel *channel) {
    return channel->heard_ns;
}
