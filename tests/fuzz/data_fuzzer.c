/* Messages between lanes that are changed, repeated, reordered or lost, among honest ranks. */
#include "daemon/base/alloc.h"
#include "tests/fuzz/data_plane.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/posts.h"
#include "tests/fuzz/wire.h"

#include <string.h>

/* The original stays on the wire. The data has a block of its own, so that its ends are watched. */
static void forge(struct tape *tape) {
    const struct packet *original = wire_peek(tape_byte(tape));
    if (!original)
        return;
    struct header header = original->header;
    header.kind = (header.kind + tape_byte(tape)) % (MESSAGE_SEGMENTS + 2);
    tape_scribble(tape, &header, tape_below(tape, 2) * sizeof header);
    size_t header_bytes = tape_damage(tape, &header, sizeof header, sizeof header);

    size_t bytes = (original->bytes ^ tape_number(tape)) % (2 * (size_t)MAX_CHUNK_BYTES);
    void *data = must_allocate(bytes, 1);
    original->to->received(original->to, &header, header_bytes, data, bytes);
    free(data);
}

static void lose(struct tape *tape) {
    const struct packet *packet = wire_peek(tape_byte(tape));
    if (packet)
        wire_retire(packet);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static tape_step *const steps[] = {posts_call,
                                       posts_do_errands,
                                       posts_finish,
                                       data_plane_run,
                                       data_plane_poll,
                                       data_plane_deliver,
                                       data_plane_tick,
                                       data_plane_drop_peer,
                                       forge,
                                       forge,
                                       lose};
    struct tape tape = {data, bytes};
    posts_start(data_plane_start(&tape));
    posts_call(&tape);
    tape_play(&tape, steps, ARRAY_LEN(steps));
    data_plane_settle();
    data_plane_stop();
    return 0;
}
