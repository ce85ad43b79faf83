/* The accesses to this rank's part of a window. Puts and gets take effect as they come. Accumulates
 * wait for the fence, where they are applied in an order that does not depend on timing. */
#include "client/pairs/window.h"
#include "client/progress.h"
#include "colls/local/stretch.h"

/* The answer to a get. */
struct reply {
    struct shipment shipment;
    LIST_ENTRY(reply) in_window;
};

static void on_replied(struct shipment *shipment) {
    struct reply *reply = (struct reply *)shipment;
    LIST_REMOVE(reply, in_window);
    free(reply);
}

static void answer(struct colld_window *window, struct line *line, const struct packet *get) {
    struct job *job = window->group->job;
    struct error why;
    struct shipment shipment = {
        .packet = {.kind = PACKET_GOT, .subject = window->id, .index = get->index},
        .data = window->memory + get->offset,
        .bytes = get->total,
        .shipped = on_replied};
    if (!line_to(job, (uint32_t)line->rank, &why)) {
        progress_break_group(window->group, &why);
        return;
    }
    if (shipment.bytes <= MAX_PACKET_BYTES && line_write(job, line, &shipment))
        return;
    struct reply *reply = malloc(sizeof *reply);
    if (!reply) {
        progress_break_for_memory(window->group);
        return;
    }
    reply->shipment = shipment;
    LIST_INSERT_HEAD(&window->target.replies, reply, in_window);
    line_enqueue(job, line, &reply->shipment);
}

static void put_or_get(struct colld_window *window, struct line *line, const struct packet *packet,
                       struct stretch data) {
    if (packet->kind == PACKET_PUT)
        stretch_read(window->memory + packet->offset, data);
    else if (packet->kind == PACKET_GET)
        answer(window, line, packet);
}

static void accumulate(struct colld_window *window, struct line *line, const struct packet *packet,
                       struct stretch data) {
    (void)line;
    struct operand operands[] = {{window->memory + packet->offset, FORM_ELEMENTS},
                                 {data.data[0], FORM_ELEMENTS}};
    struct signature signature = {
        .type = packet->type, .op = packet->op, .element_bytes = type_bytes(packet->type)};
    struct reducer reducer;
    struct error ignored; /* The origin has checked the pair. */
    if (packet->kind != PACKET_ACCUMULATE)
        return;
    if (packet->op == 0)
        stretch_read(operands[0].data, data);
    else if (packet->op < OP_USER && reducer_init(&reducer, &signature, &ignored) == COLLD_OK)
        reduce_fold(&reducer, operands, 2, operands, 1, packet->bytes / reducer.element_bytes);
}

static bool hold_back(struct backlog *backlog, const struct packet *packet, struct stretch data) {
    size_t used = backlog->used + sizeof *packet + packet->bytes;
    if (used > backlog->capacity) {
        uint8_t *bytes = realloc(backlog->bytes, 2 * used);
        if (!bytes)
            return false;
        backlog->bytes = bytes;
        backlog->capacity = 2 * used;
    }
    memcpy(backlog->bytes + backlog->used, packet, sizeof *packet);
    stretch_read(backlog->bytes + backlog->used + sizeof *packet, data);
    backlog->used = used;
    return true;
}

void target_take_access(struct colld_window *window, struct line *line, const struct packet *packet,
                        struct stretch data) {
    unsigned parity = packet->epoch_parity;
    uint64_t bytes = packet->kind == PACKET_GET ? packet->total : packet->bytes;
    if (!range_fits(packet->offset, bytes, window->sizes[window->group->rank]) ||
        packet->source >= window->group->size)
        return;
    struct backlog *backlog = &window->target.backlogs[parity][packet->source];
    backlog->line = line;
    if (parity == window->epoch % 2 && packet->kind != PACKET_ACCUMULATE) {
        put_or_get(window, line, packet, data);
    } else if (!hold_back(backlog, packet, data)) {
        progress_break_for_memory(window->group);
        return; /* Uncounted, so that the fence cannot succeed. */
    }
    window->target.weights[parity] += packet_weight(packet->kind, bytes);
}

bool target_is_done(const struct colld_window *window, uint64_t weight) {
    return window->target.weights[window->epoch % 2] == weight &&
           LIST_EMPTY(&window->target.replies);
}

static void replay(struct colld_window *window, const struct backlog *backlog,
                   void (*apply)(struct colld_window *, struct line *, const struct packet *,
                                 struct stretch)) {
    struct packet packet;
    for (size_t at = 0; at < backlog->used; at += sizeof packet + packet.bytes) {
        memcpy(&packet, backlog->bytes + at, sizeof packet);
        apply(window, backlog->line, &packet,
              (struct stretch){{backlog->bytes + at + sizeof packet}, {packet.bytes}});
    }
}

/* Room that is hardly used goes, or a target would keep the most that each origin has ever sent. */
static void clear(struct backlog *backlog) {
    if (backlog->used < backlog->capacity / 8) {
        free(backlog->bytes);
        *backlog = (struct backlog){0};
    }
    backlog->used = 0;
}

void target_next_epoch(struct colld_window *window) {
    struct target *target = &window->target;
    unsigned ending = window->epoch++ % 2;
    for (uint32_t rank = 0; rank < window->group->size; rank++) {
        replay(window, &target->backlogs[ending][rank], accumulate);
        clear(&target->backlogs[ending][rank]);
    }
    target->weights[ending] = 0;
    for (uint32_t rank = 0; rank < window->group->size; rank++)
        replay(window, &target->backlogs[!ending][rank], put_or_get);
}

void target_cancel(struct colld_window *window) {
    for (struct reply *reply = LIST_FIRST(&window->target.replies), *next; reply; reply = next) {
        next = LIST_NEXT(reply, in_window);
        shipment_cancel(&reply->shipment);
        free(reply);
    }
    LIST_INIT(&window->target.replies);
}

void target_fini(struct colld_window *window) {
    for (size_t parity = 0; parity < 2; parity++) {
        for (uint32_t rank = 0; window->target.backlogs[parity] && rank < window->group->size;
             rank++)
            free(window->target.backlogs[parity][rank].bytes);
        free(window->target.backlogs[parity]);
    }
}
