/* Without the key, nothing that is sent to the control port gets anywhere. */
#include "proto/limits.h"
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/wire.h"
#include "tests/faults/kit/workload.h"
#include "tests/support/dice.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { CROWD = 200, SEAL_BYTES = 16 };

static int dial_root(void) {
    return wire_connect(wire_address(drill_shared()->cluster->nodes[0].address));
}

static void send_junk(int fd, size_t bytes) {
    struct dice dice = dice_for(bytes, 0, 0);
    uint8_t *junk = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        junk[i] = (uint8_t)dice_bits(&dice);
    wire_send(fd, junk, bytes);
    free(junk);
}

static void say_junk(int fd) {
    send_junk(fd, 100 * KIB);
}

static void greet_in_another_version(int fd) {
    wire_mirror_greeting(fd, PROTOCOL_VERSION + 1);
}

static void announce(int fd, uint32_t frame_bytes) {
    wire_mirror_greeting(fd, PROTOCOL_VERSION);
    wire_send(fd, &frame_bytes, sizeof frame_bytes);
}

static void announce_a_huge_frame(int fd) {
    announce(fd, UINT32_MAX);
}

static void announce_what_only_a_member_may(int fd) {
    announce(fd, MIB);
}

static void send_an_unsealed_frame(int fd) {
    announce(fd, 100);
    send_junk(fd, 100 + SEAL_BYTES);
}

static void send_an_empty_frame(int fd) {
    announce(fd, 0);
    send_junk(fd, SEAL_BYTES);
}

static void echo_everything(int fd) {
    char bytes[4096];
    for (ssize_t got; (got = recv(fd, bytes, sizeof bytes, 0)) > 0;)
        wire_send(fd, bytes, (size_t)got);
}

static const struct row {
    const char *name;
    void (*speak)(int fd);
    const char *cause;
} rows[] = {
    {"junk", say_junk, "it is not a colld daemon"},
    {"another version", greet_in_another_version, "it speaks protocol"},
    {"a huge frame", announce_a_huge_frame, "oversized"},
    {"a large frame before the key", announce_what_only_a_member_may, "oversized"},
    {"a frame without the seal", send_an_unsealed_frame, "does not have this daemon's key"},
    {"an empty frame", send_an_empty_frame, "does not have this daemon's key"},
    {"the daemon's own words", echo_everything, "does not have this daemon's key"},
};

/* The log shows the first refusal for certain, so each test begins with a fresh root. */
static void restart_root(void) {
    assert_int_equal(node_stop(drill_shared()->cluster, 0, SIGTERM), 0);
    node_start(drill_shared()->cluster, 0);
}

static void assert_refused(uint64_t count, const char *cause) {
    AWAIT(node_counter(drill_shared()->cluster, 0, "connections_refused") == count);
    assert_true(node_has_logged(drill_shared()->cluster, 0, cause));
    drill_assert_recovered(drill_shared());
}

static void a_stranger_is_refused(void **state) {
    const struct row *row = *state;
    restart_root();
    int fd = dial_root();
    row->speak(fd);
    wire_await_hangup(fd);
    assert_refused(1, row->cause);
}

static void a_silent_crowd_is_dropped_and_blocks_nobody(void **state) {
    (void)state;
    int crowd[CROWD];
    restart_root();
    for (size_t i = 0; i < CROWD; i++)
        crowd[i] = dial_root();
    announce(crowd[0], 100);
    bystander_finish(bystander_start(drill_shared()->cluster, "01"));
    for (size_t i = 0; i < CROWD; i++)
        wire_await_hangup(crowd[i]);
    assert_refused(CROWD, "it does not answer");
}

/* A relay between the two daemons keeps what the one that dials has said. */
static struct recording {
    _Atomic size_t bytes;
    uint8_t data[MIB];
} * recording;

static _Noreturn void relay(int listener) {
    struct pollfd ends[2] = {{wire_accept(listener), POLLIN, 0}, {dial_root(), POLLIN, 0}};
    for (;;) {
        poll(ends, ARRAY_LEN(ends), -1);
        int from = ends[0].revents ? 0 : 1;
        uint8_t *next = recording->data + recording->bytes;
        ssize_t got = recv(ends[from].fd, next, sizeof recording->data - recording->bytes, 0);
        if (got <= 0)
            _exit(EXIT_SUCCESS);
        wire_send(ends[!from].fd, next, (size_t)got);
        recording->bytes += from == 0 ? (size_t)got : 0;
    }
}

static void join_through_the_relay(struct rank *rank) {
    rank->identity.root = ((const struct wire_port *)rank->context)->address;
}

static void work(struct rank *rank) {
    assert_ok(workload_try(rank->world, (struct workload){.count = COUNT_SMALL}));
}

static void a_recording_cannot_be_replayed(void **state) {
    (void)state;
    restart_root();
    recording = shared_allocate(sizeof *recording);
    struct wire_port port = wire_bind();
    assert_int_equal(listen(port.fd, 1), 0);
    pid_t recorder = process_fork();
    if (recorder == 0)
        relay(port.fd);
    close(port.fd);
    ranks_run(drill_shared()->cluster, (struct ranks_options){.placement = "1",
                                                              .job = "recorded",
                                                              .before_join = join_through_the_relay,
                                                              .body = work,
                                                              .context = &port});
    process_kill(recorder);
    assert_true(recording->bytes > KIB);
    assert_null(memmem(recording->data, recording->bytes, "recorded", strlen("recorded")));

    int fd = dial_root();
    wire_send(fd, recording->data, recording->bytes);
    wire_await_hangup(fd);
    assert_refused(1, "does not have this daemon's key");
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_recording_cannot_be_replayed),
                                       DRILL_TEST(a_silent_crowd_is_dropped_and_blocks_nobody)};
    drill_share((struct cluster_options){.nodes = 2}); /* On loopback, where the test is too. */
    int failures = RUN_DRILL_ROWS(rows, a_stranger_is_refused);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
