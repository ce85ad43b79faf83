/* A window's own accesses: the stack that holds them, and their way into the pipes. */
#include "client/pairs/window.h"
#include "colls/local/stretch.h"

/* Less than this waits for the fence, or for more, so that small accesses travel together. */
#define HURRY_BYTES MAX_PACKET_BYTES

enum { FIRST_CAPACITY = 64 };

static bool make_room(struct origin *origin) {
    if (origin->count < origin->capacity)
        return true;
    size_t capacity = MAX(2 * origin->capacity, FIRST_CAPACITY);
    struct access *stack = reallocarray(origin->stack, capacity, sizeof *stack);
    if (!stack)
        return false;
    origin->stack = stack;
    origin->capacity = capacity;
    return true;
}

static void set_issuing(struct colld_window *window, bool is_issuing) {
    if (is_issuing == window->origin.is_issuing)
        return;
    window->origin.is_issuing = is_issuing;
    if (is_issuing)
        LIST_INSERT_HEAD(&window->group->job->issuing, window, origin.among_issuing);
    else
        LIST_REMOVE(window, origin.among_issuing);
}

void origin_hurry(struct colld_window *window) {
    window->origin.unhurried = 0;
    set_issuing(window, window->origin.issued < window->origin.count);
}

bool origin_push(struct colld_window *window, const struct access *access, uint32_t target) {
    struct origin *origin = &window->origin;
    if (!make_room(origin))
        return false;
    origin->stack[origin->count++] = *access;
    origin->weights[target] += packet_weight(access->kind, access->bytes);
    if (access->kind == PACKET_GET)
        origin->missing_bytes += access->bytes;
    origin->unhurried += sizeof(struct packet) + access->bytes;
    return true;
}

bool origin_has_enough(const struct colld_window *window) {
    return window->origin.unhurried >= HURRY_BYTES;
}

/* What is left of the next access. */
static struct shipment next_shipment(const struct colld_window *window) {
    const struct origin *origin = &window->origin;
    const struct access *access = &origin->stack[origin->issued];
    return (struct shipment){
        .packet = {.kind = access->kind,
                   .type = access->type,
                   .op = access->op,
                   .epoch_parity = window->epoch % 2,
                   .subject = window->id,
                   .source = window->group->rank,
                   .index = origin->issued,
                   .offset = access->offset + origin->issued_bytes,
                   .total = access->bytes},
        .data = access->data + origin->issued_bytes,
        .bytes = access->kind == PACKET_GET ? 0 : access->bytes - origin->issued_bytes};
}

/* In order, so that accumulates from one origin keep theirs. */
static enum outcome issue(struct colld_window *window, enum effort effort) {
    struct origin *origin = &window->origin;
    enum outcome outcome = OUTCOME_IDLE;
    while (origin->issued < origin->count) {
        struct shipment shipment = next_shipment(window);
        uint64_t bytes = shipment.bytes;
        if (effort == EFFORT_LIGHT && bytes > MAX_PACKET_BYTES)
            return MAX(outcome, OUTCOME_DECLINED);
        if (!line_write(window->group->job, origin->stack[origin->issued].line, &shipment)) {
            origin->issued_bytes += bytes - shipment.bytes;
            return shipment.bytes < bytes ? OUTCOME_WORKED : outcome;
        }
        origin->issued++;
        origin->issued_bytes = 0;
        outcome = OUTCOME_WORKED;
    }
    set_issuing(window, false);
    return outcome;
}

enum outcome origins_issue(struct job *job, enum effort effort) {
    enum outcome outcome = OUTCOME_IDLE;
    for (struct colld_window *window = LIST_FIRST(&job->issuing), *next; window; window = next) {
        next = LIST_NEXT(window, origin.among_issuing);
        if (group_is_broken(window->group))
            set_issuing(window, false);
        else
            outcome = MAX(outcome, issue(window, effort));
    }
    return outcome;
}

void origin_take_answer(struct colld_window *window, const struct packet *packet,
                        struct stretch data) {
    struct origin *origin = &window->origin;
    const struct access *get = packet->index < origin->count ? &origin->stack[packet->index] : NULL;
    if (!get || get->kind != PACKET_GET || !range_fits(packet->offset, packet->bytes, get->bytes))
        return;
    stretch_read(get->data + packet->offset, data);
    origin->missing_bytes -= packet->bytes;
}

bool origin_is_done(const struct colld_window *window) {
    return window->origin.issued == window->origin.count && window->origin.missing_bytes == 0;
}

void origin_reset(struct colld_window *window) {
    struct origin *origin = &window->origin;
    set_issuing(window, false);
    origin->count = origin->issued = origin->issued_bytes = 0;
    origin->unhurried = origin->missing_bytes = 0;
    memset(origin->weights, 0, window->group->size * sizeof *origin->weights);
}
