/* Pipes between nodes. While nobody has tampered, each stream must arrive as it was written, in
 * whatever order its messages do. After that, lanes must only stay inside the job's memory. */
#include "daemon/base/alloc.h"
#include "tests/fuzz/data_plane.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/wire.h"

#include <string.h>

static struct {
    uint32_t size;
    bool is_tampered;
    struct pipe_yard yards[MAX_PLANE_RANKS];
    uint32_t numbers[MAX_PLANE_RANKS][MAX_PLANE_RANKS]; /* By source and target. */
} ranks;

static const struct seat *seat_of(uint32_t rank) {
    return &data_plane_group(rank)->charter.seats[rank];
}

static uint8_t byte_at(uint32_t source, uint64_t position) {
    return (uint8_t)hash_step(source, position);
}

/* Only some bytes are written and checked, which keeps long streams quick. */
enum { STRIDE = 4093 };

static void tell_lane(uint32_t rank, struct pipe *pipe, uint32_t number) {
    const struct job_share *job = data_plane_group(rank)->job;
    uint32_t lane = pipe->lane % job->lane_count;
    pipe_list(pipe, number, FOR_LANE, &job->hall->lane_news[lane]);
    hall_summon(job->hall, lane, PIPES_INDEX, job->lane_fds[lane]);
}

static void write_some(struct tape *tape) {
    uint32_t source = tape_below(tape, ranks.size);
    uint32_t target = (source + 1 + tape_byte(tape)) % ranks.size;
    uint32_t *number = &ranks.numbers[source][target];
    if (seat_of(source)->node == seat_of(target)->node)
        return;
    *number = *number ? *number : ++data_plane_group(source)->job->hall->pipe_count;
    struct pipe *pipe = pipe_find(&ranks.yards[source], *number);
    if (!pipe)
        return;
    pipe->source = source;
    pipe->target_node = seat_of(target)->node;
    pipe->target_local_rank = seat_of(target)->local_rank;
    pipe->lane = source + target;

    uint64_t bytes =
        MIN((1 + tape_number(tape)) % RING_BYTES, pipe->taken + RING_BYTES - pipe->written);
    for (uint64_t at = round_up(pipe->written, STRIDE); at - pipe->written < bytes; at += STRIDE)
        pipe->ring[at % RING_BYTES] = byte_at(source, at);
    pipe->written += bytes;
    pipe->wants_receipt = tape_below(tape, 2);
    tell_lane(source, pipe, *number);
}

static void read_one(struct tape *tape) {
    uint32_t rank = tape_below(tape, ranks.size);
    struct news *news = &data_plane_group(rank)->job->hall->rank_news[seat_of(rank)->local_rank];
    uint32_t number = news->top;
    struct pipe *pipe = pipe_find(&ranks.yards[rank], number);
    if (!pipe)
        return;
    news->top = pipe_unlist(pipe, FOR_READER);
    if (!ranks.is_tampered) {
        assert(pipe->written - pipe->taken <= RING_BYTES);
        for (uint64_t at = round_up(pipe->taken, STRIDE); at < pipe->written; at += STRIDE)
            assert(pipe->ring[at % RING_BYTES] == byte_at(pipe->source, at));
    }
    pipe->taken = pipe->written;
    tell_lane(rank, pipe, number);
}

static void spoil_pipe(struct tape *tape) {
    uint32_t rank = tape_below(tape, ranks.size);
    uint32_t number = 1 + tape_below(tape, 4);
    struct pipe *pipe = pipe_find(&ranks.yards[rank], number);
    ranks.is_tampered = true;
    if (!pipe)
        return;
    tape_scribble(tape, pipe, offsetof(struct pipe, wants_receipt));
    tell_lane(rank, pipe, number);
}

static void spoil_news(struct tape *tape) {
    struct hall *hall = data_plane_group(tape_below(tape, ranks.size))->job->hall;
    _Atomic uint32_t *words[] = {&hall->pipe_count, &hall->lane_news[0].top,
                                 &hall->rank_news[0].top};
    _Atomic uint32_t *word = words[tape_below(tape, ARRAY_LEN(words))];
    *word ^= (uint32_t)tape_number(tape);
    ranks.is_tampered = true;
}

static void forge(struct tape *tape) {
    const struct packet *original = wire_peek(tape_byte(tape));
    if (!original || original->bytes < sizeof(struct segment))
        return;
    size_t bytes = original->bytes - tape_number(tape) % original->bytes;
    void *data = memcpy(must_allocate(bytes, 1), original->data, bytes);
    tape_scribble(tape, data, MIN(bytes, 2 * sizeof(struct segment)));
    original->to->received(original->to, &original->header, sizeof original->header, data, bytes);
    free(data);
    ranks.is_tampered = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static tape_step *const steps[] = {write_some,         read_one,       data_plane_poll,
                                       data_plane_deliver, data_plane_run, data_plane_tick,
                                       spoil_pipe,         spoil_news,     forge};
    struct tape tape = {data, bytes};
    memset(&ranks, 0, sizeof ranks);
    ranks.size = data_plane_start(&tape);
    for (uint32_t rank = 0; rank < ranks.size; rank++) {
        const struct job_share *job = data_plane_group(rank)->job;
        ranks.yards[rank] = pipe_yard(job->heap_fd, ranks.size, job->local_ranks);
    }
    tape_play(&tape, steps, ARRAY_LEN(steps));
    data_plane_settle();
    for (uint32_t rank = 0; rank < ranks.size; rank++)
        heap_view_fini(&ranks.yards[rank].view);
    data_plane_stop();
    return 0;
}
