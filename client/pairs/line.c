#include "client/pairs/line.h"

#include "client/progress.h"
#include "colls/local/stretch.h"

#include <sys/eventfd.h>

/* Moving this much costs less than waking another thread for it. */
#define LIGHT_BYTES MAX_PACKET_BYTES

void lines_init(struct job *job) {
    struct lines *lines = &job->lines;
    lines->yard = pipe_yard(job->premises.heap_fd, job->world->size, job->local_ranks);
    lines->news = &job->premises.hall->rank_news[job->local_rank];
    TAILQ_INIT(&lines->writing);
    TAILQ_INIT(&lines->unread);
}

void lines_fini(struct job *job) {
    struct lines *lines = &job->lines;
    for (struct line *line; (line = index_any(&lines->by_rank)); free(line))
        index_remove(&lines->by_rank, &line->rank);
    heap_view_fini(&lines->yard.view);
}

static const struct seat *seat_of(const struct job *job, const struct line *line) {
    return &group_charter(job->world)->seats[line->rank];
}

/* Returns NULL if memory runs out. */
static struct line *find_or_add(struct job *job, uint32_t world_rank) {
    struct line *line = index_find(&job->lines.by_rank, world_rank);
    if (line || !(line = calloc(1, sizeof *line)))
        return line;
    line->rank = world_rank;
    line->is_far = seat_of(job, line)->node != group_charter(job->world)->head->node;
    line->room_until = RING_BYTES;
    TAILQ_INIT(&line->queue);
    TAILQ_INIT(&line->offering);
    TAILQ_INIT(&line->accepting);
    if (index_try_add(&job->lines.by_rank, &line->rank))
        return line;
    free(line);
    return NULL;
}

static bool make_pipe(struct job *job, struct line *line) {
    if (line->out.number == 0)
        line->out.number = atomic_fetch_add(&job->premises.hall->pipe_count, 1) + 1;
    struct pipe *pipe = line->out.pipe = pipe_find(&job->lines.yard, line->out.number);
    if (!pipe)
        return false;
    pipe->source = job->world->rank;
    pipe->source_local_rank = job->local_rank;
    pipe->target_node = seat_of(job, line)->node;
    pipe->target_local_rank = seat_of(job, line)->local_rank;
    /* Both directions take the same lane, so that an answer finds it awake. */
    pipe->lane = (uint32_t)(line->rank + pipe->source) % group_charter(job->world)->head->lanes;
    return true;
}

static void describe_shortage(const struct job *job, struct error *error) {
    error_set(error, COLLD_ERR_RESOURCE,
              "rank %u on %s has no room for messages with one more rank; a job can have %d pairs "
              "on a node, and ulimit -v must allow 2 MiB for each",
              job->world->rank, group_charter(job->world)->head->host, MAX_PIPES);
}

struct line *line_to(struct job *job, uint32_t world_rank, struct error *error) {
    if (job->lines.loss.status != COLLD_OK) {
        *error = job->lines.loss;
        return NULL;
    }
    struct line *line = find_or_add(job, world_rank);
    if (line && (line->out.pipe || make_pipe(job, line)))
        return line;
    describe_shortage(job, error);
    return NULL;
}

static void tell_lane(struct job *job, const struct pipe_end *end) {
    struct hall *hall = job->premises.hall;
    uint32_t lane = end->pipe->lane % job->lane_count;
    pipe_list(end->pipe, end->number, FOR_LANE, &hall->lane_news[lane]);
    hall_summon(hall, lane, PIPES_INDEX, job->premises.lane_fds[lane]);
}

void lines_remind_lanes(struct job *job) {
    for (uint32_t lane = 0; lane < job->lane_count; lane++)
        if (atomic_load(&job->premises.hall->lane_news[lane].top) != 0)
            eventfd_write(job->premises.lane_fds[lane], 1);
}

/* Writing */

static void publish(struct job *job, struct line *line) {
    struct pipe_end *out = &line->out;
    if (out->told == out->position)
        return;
    out->told = out->position;
    /* Less than this can wait for the reader's next call, since it cannot fill the pipe. */
    bool is_urgent = line->unheeded_bytes >= MAX_PACKET_BYTES;
    if (is_urgent) {
        line->unheeded_bytes = 0;
        atomic_store_explicit(&out->pipe->urgent, out->position, memory_order_relaxed);
    }
    atomic_store_explicit(&out->pipe->written, out->position, memory_order_release);
    if (line->is_far)
        tell_lane(job, out);
    else
        hall_tell_reader(job->premises.hall, out->pipe, out->number, seat_of(job, line)->local_rank,
                         is_urgent);
}

static void show_waiting(struct line *line) {
    atomic_store(&line->out.pipe->writer_waits, line->stalled || line->receipts_awaited > 0);
}

/* Pairs with hall_tell_writer: the reader sees that this rank waits, or this rank sees the room. */
static bool has_room(struct line *line, uint64_t bytes) {
    uint64_t needed = line->out.position + bytes;
    while (needed > line->room_until || line->stalled) {
        line->room_until = atomic_load(&line->out.pipe->taken) + RING_BYTES;
        bool stalled = needed > line->room_until;
        if (stalled == line->stalled)
            return !stalled;
        line->stalled = stalled;
        show_waiting(line);
    }
    return true;
}

static void note_writing(struct job *job, struct line *line) {
    if (!line->is_writing)
        TAILQ_INSERT_TAIL(&job->lines.writing, line, among_writing);
    line->is_writing = true;
}

bool line_write(struct job *job, struct line *line, struct shipment *shipment) {
    struct pipe_end *out = &line->out;
    struct packet *packet = &shipment->packet;
    do {
        packet->bytes = (uint32_t)MIN(shipment->bytes, MAX_PACKET_BYTES);
        if (!has_room(line, sizeof *packet + packet->bytes))
            return false;
        note_writing(job, line);
        /* A get, an offer and an acceptance count for the data that they call for. */
        line->unheeded_bytes += sizeof *packet + (packet->bytes ? packet->bytes : packet->total);
        stretch_write(pipe_stretch(out->pipe, out->position, sizeof *packet), packet);
        out->position += sizeof *packet;
        if (packet->bytes == 0)
            return true;
        stretch_write(pipe_stretch(out->pipe, out->position, packet->bytes), shipment->data);
        if (shipment->zeroes_data)
            memset((uint8_t *)shipment->data, 0, packet->bytes);
        out->position += packet->bytes;
        packet->offset += packet->bytes;
        shipment->data += packet->bytes;
        shipment->bytes -= packet->bytes;
        if (out->position - out->told >= MAX_PACKET_BYTES)
            publish(job, line);
    } while (shipment->bytes > 0);
    return true;
}

void line_enqueue(struct job *job, struct line *line, struct shipment *shipment) {
    shipment->line = line;
    TAILQ_INSERT_TAIL(&line->queue, shipment, in_line);
    note_writing(job, line);
}

void shipment_cancel(struct shipment *shipment) {
    if (shipment->line)
        TAILQ_REMOVE(&shipment->line->queue, shipment, in_line);
    shipment->line = NULL;
}

static enum outcome work_off_queue(struct job *job, struct line *line, enum effort effort) {
    uint64_t began = line->out.position;
    bool declined = false;
    for (struct shipment *first; (first = TAILQ_FIRST(&line->queue));) {
        declined = effort == EFFORT_LIGHT && first->bytes > LIGHT_BYTES;
        if (declined || !line_write(job, line, first))
            break;
        shipment_cancel(first);
        if (first->shipped)
            first->shipped(first);
    }
    return line->out.position > began ? OUTCOME_WORKED : declined ? OUTCOME_DECLINED : OUTCOME_IDLE;
}

enum outcome lines_write(struct job *job, enum effort effort) {
    enum outcome outcome = OUTCOME_IDLE;
    for (struct line *line = TAILQ_FIRST(&job->lines.writing), *next; line; line = next) {
        outcome = MAX(outcome, work_off_queue(job, line, effort));
        publish(job, line);
        next = TAILQ_NEXT(line, among_writing);
        line->is_writing = !TAILQ_EMPTY(&line->queue);
        if (!line->is_writing)
            TAILQ_REMOVE(&job->lines.writing, line, among_writing);
    }
    return outcome;
}

void line_ask_for_receipt(struct job *job, struct line *line) {
    line->receipts_awaited++;
    line->receipt_position = line->out.position;
    show_waiting(line);
    publish(job, line);
    atomic_store(&line->out.pipe->wants_receipt, true);
    tell_lane(job, &line->out);
}

void line_end_receipt(struct line *line) {
    line->receipts_awaited--;
    show_waiting(line);
    atomic_store(&line->out.pipe->wants_receipt, line->receipts_awaited > 0);
}

bool line_has_receipt(const void *subject) {
    const struct line *line = subject;
    return atomic_load(&line->out.pipe->delivered) >= line->receipt_position;
}

/* Reading */

void lines_lose_packet(struct job *job) {
    error_set(&job->lines.loss, COLLD_ERR_RESOURCE,
              "rank %u on %s has no memory for a message that came; check ulimit -v, and receive "
              "messages sooner",
              job->world->rank, group_charter(job->world)->head->host);
    progress_fail_job(job, &job->lines.loss);
}

/* A pipe that cannot be reached hides the rest of the stack, so what they hold is lost for good. */
static void take_news(struct job *job) {
    struct lines *lines = &job->lines;
    uint32_t number = atomic_load(&lines->news->top) ? atomic_exchange(&lines->news->top, 0) : 0;
    while (number != 0) {
        struct pipe *pipe = pipe_find(&lines->yard, number);
        struct line *line =
            pipe && pipe->source < job->world->size ? find_or_add(job, pipe->source) : NULL;
        if (!line) {
            lines_lose_packet(job);
            return;
        }
        line->in.pipe = pipe;
        line->in.number = number;
        if (!line->is_unread)
            TAILQ_INSERT_TAIL(&lines->unread, line, among_unread);
        line->is_unread = true;
        number = pipe_unlist(pipe, FOR_READER);
    }
}

/* A writer needs at most a packet's room, so it never waits for less than REPORT_BYTES. */
static void free_room(struct job *job, struct line *line) {
    struct pipe_end *in = &line->in;
    if (in->position - in->told < REPORT_BYTES)
        return;
    in->told = in->position;
    atomic_store(&in->pipe->taken, in->position);
    if (line->is_far)
        tell_lane(job, in);
    else
        hall_tell_writer(job->premises.hall, in->pipe, seat_of(job, line)->local_rank);
}

/* A lane copies bytes, not packets, so the last packet may not be whole yet. */
static void read_packets(struct job *job, struct line *line, uint64_t end, packet_fn *take) {
    struct pipe_end *in = &line->in;
    struct packet packet;
    while (in->position + sizeof packet <= end) {
        stretch_read(&packet, pipe_stretch(in->pipe, in->position, sizeof packet));
        uint64_t data = in->position + sizeof packet;
        if (packet.bytes > MAX_PACKET_BYTES || data + packet.bytes > end)
            return;
        take(job, line, &packet, pipe_stretch(in->pipe, data, packet.bytes));
        in->position = data + packet.bytes;
        free_room(job, line);
    }
}

enum outcome lines_read(struct job *job, enum effort effort, packet_fn *take) {
    take_news(job);
    enum outcome outcome = OUTCOME_IDLE;
    for (struct line *line = TAILQ_FIRST(&job->lines.unread), *next; line; line = next) {
        next = TAILQ_NEXT(line, among_unread);
        uint64_t end = atomic_load(&line->in.pipe->written);
        if (effort == EFFORT_LIGHT && end - line->in.position > LIGHT_BYTES) {
            outcome = MAX(outcome, OUTCOME_DECLINED);
            continue;
        }
        TAILQ_REMOVE(&job->lines.unread, line, among_unread);
        line->is_unread = false;
        read_packets(job, line, end, take);
        outcome = OUTCOME_WORKED;
    }
    return outcome;
}
