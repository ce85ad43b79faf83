/* Two ends of a control channel, with the fuzzer in between and without the key. Whatever it does
 * to the bytes, each end must hear the other's messages whole, once and in order, or break off. */
#include "daemon/net/channel.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/tape.h"

#include <sodium.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_MESSAGE_BYTES = 20 << 10, MAX_MESSAGES = 16, BURST_BYTES = 32 << 10 };

static struct event_base *base;

static struct end {
    struct channel *channel;
    struct keyring keyring;
    int tap; /* The far end of its socket. */
    bool is_open;
    size_t sizes[MAX_MESSAGES];
    size_t sent;
    size_t heard;
} ends[2];

/* What was last taken from a tap. */
static struct {
    uint8_t data[BURST_BYTES];
    size_t bytes;
} burst;

static struct end *other(const struct end *end) {
    return &ends[end == ends];
}

static const uint8_t *contents(const struct end *sender, size_t number) {
    static uint8_t message[MAX_MESSAGE_BYTES];
    memset(message, (int)(2 * number) + (sender == ends), sender->sizes[number]);
    return message;
}

static void on_opened(void *end) {
    ((struct end *)end)->is_open = true;
}

static bool on_received(void *owner, const void *message, size_t bytes) {
    struct end *end = owner;
    const struct end *sender = other(end);
    assert(end->heard < sender->sent && bytes == sender->sizes[end->heard]);
    assert(memcmp(message, contents(sender, end->heard), bytes) == 0);
    end->heard++;
    return true;
}

static void hang_up(struct end *end) {
    if (end->channel)
        channel_destroy(end->channel);
    end->channel = NULL;
    end->is_open = false;
}

static void on_broken(void *end, enum fate fate, const char *cause) {
    assert(fate <= FATE_REJECTED && strlen(cause) > 0);
    hang_up(end);
}

static void settle(void) {
    event_base_loop(base, EVLOOP_NONBLOCK);
}

static void open_end(struct end *end, struct tape *tape) {
    static const struct channel_handlers handlers = {on_opened, on_received, on_broken};
    int pair[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    *end = (struct end){.tap = pair[1], .keyring.count = 1 + tape_below(tape, MAX_KEYS)};
    for (size_t i = 0; i < end->keyring.count; i++)
        end->keyring.keys[i].bytes[0] = tape_below(tape, 3);
    end->channel = channel_create(base, pair[0], end == ends, &end->keyring, &handlers, end);
}

static struct end *pick_end(struct tape *tape) {
    return &ends[tape_below(tape, ARRAY_LEN(ends))];
}

static void take_burst(const struct end *from, size_t most) {
    burst.bytes = MAX(read(from->tap, burst.data, most), 0);
}

static void give_burst(const struct end *to) {
    send(to->tap, burst.data, burst.bytes, MSG_NOSIGNAL);
    settle();
}

static void speak(struct tape *tape) {
    struct end *end = pick_end(tape);
    if (!end->is_open || end->sent == MAX_MESSAGES)
        return;
    size_t number = end->sent++;
    end->sizes[number] = tape_number(tape) % MAX_MESSAGE_BYTES;
    channel_send(end->channel, contents(end, number), end->sizes[number]);
    settle();
}

static void relay(struct tape *tape) {
    const struct end *from = pick_end(tape);
    take_burst(from, BURST_BYTES - tape_number(tape) % BURST_BYTES);
    burst.bytes = tape_damage(tape, burst.data, burst.bytes, BURST_BYTES);
    give_burst(other(from));
}

static void trickle(struct tape *tape) {
    const struct end *from = pick_end(tape);
    take_burst(from, tape_byte(tape));
    give_burst(other(from));
}

static void replay_or_reflect(struct tape *tape) {
    give_burst(pick_end(tape));
}

static void swallow(struct tape *tape) {
    take_burst(pick_end(tape), BURST_BYTES);
}

static void invent(struct tape *tape) {
    burst.bytes = tape_read(tape, burst.data, tape_byte(tape));
    replay_or_reflect(tape);
}

static void cut(struct tape *tape) {
    shutdown(pick_end(tape)->tap, SHUT_WR);
    settle();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static tape_step *const steps[] = {relay,  speak,   relay, speak, trickle, replay_or_reflect,
                                       invent, swallow, cut};
    struct tape tape = {data, bytes};
    if (!base) {
        assert(sodium_init() >= 0);
        base = event_base_new();
    }
    memset(&burst, 0, sizeof burst);
    open_end(&ends[0], &tape);
    open_end(&ends[1], &tape);
    settle();
    tape_play(&tape, steps, ARRAY_LEN(steps));
    for (struct end *end = ends; end < ends + ARRAY_LEN(ends); end++) {
        hang_up(end);
        close(end->tap);
    }
    settle();
    return 0;
}
