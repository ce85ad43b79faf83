/* Plays the daemons at the far end of links, in place of sockets and channels. */
#pragma once

#include "daemon/base/node.h"
#include "tests/fuzz/tape.h"

enum { PEERS = 3, MAX_PEER_MESSAGE_BYTES = sizeof(struct card) + KIB };

struct node_info peer_info(uint32_t peer);

/* Sends a message on the peer's link, which comes up first if need be. */
void peer_send(struct tape *tape, uint32_t peer, uint64_t kind, const void *body, size_t bytes);

/* The body of the last message of a kind that any peer was sent. Returns its size. */
size_t peers_recall(uint64_t kind, void *body);

/* A step: a link breaks. */
void peers_break(struct tape *tape);

void peers_forget(void);
