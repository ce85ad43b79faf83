/* Messages over TCP that only holders of the cluster key can write or read.
 *
 * Each side opens with a greeting that has a fresh nonce, and a tag of it under each of its cluster
 * keys, by which the two pick one that both have. Both greetings and that key give
 * one key for each direction, and every message is sealed with the count of those before it. So a
 * message cannot be replayed, reordered, reflected or moved to another connection. */
#pragma once

#include "daemon/net/fate.h"
#include "daemon/net/key.h"

#include <event2/event.h>

struct channel;

struct channel_handlers {
    void (*opened)(void *owner); /* Messages can now be sent. The peer has proved nothing yet. */
    /* Returns false if it has destroyed the channel. */
    bool (*received)(void *owner, const void *message, size_t bytes);
    /* It must destroy the channel. */
    void (*broken)(void *owner, enum fate fate, const char *cause);
};

/* Takes a nonblocking socket, which if `dialed` is still connecting. */
struct channel *channel_create(struct event_base *base, int fd, bool dialed,
                               const struct keyring *keyring,
                               const struct channel_handlers *handlers, void *owner);
void channel_destroy(struct channel *channel);

void channel_send(struct channel *channel, const void *message, size_t bytes);

/* When bytes last came from a peer that holds the key, or else when the channel was made. */
uint64_t channel_heard_ns(const struct channel *channel);
