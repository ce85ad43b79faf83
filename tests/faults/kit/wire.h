/* Plain TCP, for standing in as a stranger or as another daemon. Nothing waits for ever. */
#pragma once

#include "proto/base.h"

#include <netinet/in.h>

/* From "address:port". */
struct sockaddr_in wire_address(const char *text);

struct wire_port {
    int fd;
    char address[32];
};

/* A socket on a free port of the loopback interface. It does not listen yet. */
struct wire_port wire_bind(void);

int wire_connect(struct sockaddr_in address);
int wire_accept(int listener);

/* The peer may have hung up already. */
void wire_send(int fd, const void *data, size_t bytes);

/* Reads until the peer hangs up, and closes `fd`. Returns ECONNRESET if the peer left something
 * unread, or else 0. */
int wire_await_hangup(int fd);

/* Reads the greeting with which a daemon opens a control connection, and returns it in `version`.
 */
void wire_mirror_greeting(int fd, uint64_t version);
