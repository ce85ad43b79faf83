#include "tests/faults/kit/wire.h"

#include "tests/support/process.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct sockaddr_in wire_address(const char *text) {
    const char *colon = strchr(text, ':');
    char host[INET_ADDRSTRLEN];
    snprintf(host, sizeof host, "%.*s", (int)(colon - text), text);
    struct sockaddr_in address = {AF_INET, .sin_port = htons(strtoul(colon + 1, NULL, 10))};
    assert_int_equal(inet_pton(AF_INET, host, &address.sin_addr), 1);
    return address;
}

/* Accepted sockets inherit the timeout. */
static int make_socket(void) {
    struct timeval patience = {.tv_sec = PATIENCE_NS / NS_PER_S};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    return fd;
}

struct wire_port wire_bind(void) {
    struct wire_port port = {.fd = make_socket()};
    struct sockaddr_in address = wire_address("127.0.0.1:0");
    assert_int_equal(bind(port.fd, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(port.fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    snprintf(port.address, sizeof port.address, "127.0.0.1:%u", ntohs(address.sin_port));
    return port;
}

int wire_connect(struct sockaddr_in address) {
    int fd = make_socket();
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

int wire_accept(int listener) {
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    assert_true(fd >= 0);
    return fd;
}

void wire_send(int fd, const void *data, size_t bytes) {
    if (send(fd, data, bytes, MSG_NOSIGNAL) < 0)
        assert_true(errno == EPIPE || errno == ECONNRESET);
}

int wire_await_hangup(int fd) {
    char ignored[4096];
    ssize_t got;
    do
        got = recv(fd, ignored, sizeof ignored, 0);
    while (got > 0);
    int cause = got < 0 ? errno : 0;
    close(fd);
    assert_true(cause == 0 || cause == ECONNRESET);
    return cause;
}

void wire_mirror_greeting(int fd, uint64_t version) {
    struct {
        char magic[8];
        uint64_t version;
        uint8_t nonce[32];
        uint8_t key_tags[2][16];
    } greeting;
    assert_int_equal(recv(fd, &greeting, sizeof greeting, MSG_WAITALL), sizeof greeting);
    greeting.version = version;
    wire_send(fd, &greeting, sizeof greeting);
}
