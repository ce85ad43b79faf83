#include "client/pairs/mailbox.h"

#include "client/group.h"
#include "client/journal.h"
#include "client/pairs/pair_calls.h"
#include "client/progress.h"
#include "colls/local/stretch.h"

#include <inttypes.h>

/* Beyond it, a copy in the receiver's memory costs more than a round trip. */
#define EAGER_BYTES MAX_PACKET_BYTES

struct letter {
    TAILQ_ENTRY(letter) in_list;
    struct line *line;
    struct packet packet;
    uint8_t data[];
};

static uint32_t tag_of(const struct packet *packet) {
    return (uint32_t)packet->offset;
}

static void move_strays(struct job *job, uint64_t group_id, struct letters *to) {
    for (struct letter *letter = TAILQ_FIRST(&job->strays), *next; letter; letter = next) {
        next = TAILQ_NEXT(letter, in_list);
        if (letter->packet.subject != group_id)
            continue;
        TAILQ_REMOVE(&job->strays, letter, in_list);
        TAILQ_INSERT_TAIL(to, letter, in_list);
    }
}

static void free_letters(struct letters *letters) {
    for (struct letter *letter = TAILQ_FIRST(letters), *next; letter; letter = next) {
        next = TAILQ_NEXT(letter, in_list);
        free(letter);
    }
    TAILQ_INIT(letters);
}

static bool open_mailbox(struct group *group) {
    struct mailbox *mailbox = calloc(1, sizeof *mailbox + group->size * sizeof mailbox->sent[0]);
    if (!mailbox)
        return false;
    mailbox->group_id = group_charter(group)->head->id;
    mailbox->group = group;
    TAILQ_INIT(&mailbox->receives);
    TAILQ_INIT(&mailbox->letters);
    if (!index_try_add(&group->job->mailboxes, &mailbox->group_id)) {
        free(mailbox);
        return false;
    }
    move_strays(group->job, mailbox->group_id, &mailbox->letters);
    group->mailbox = mailbox;
    return true;
}

/* The other end would wait for ever, so all must hear of it. */
static void fail(struct colld_request *request, const struct error *why) {
    progress_break_group(request->group, why);
    pair_call_end(request, why);
}

static void join_dialogue(struct colld_request *request, struct line *line) {
    request->pair.dialogue = line;
    TAILQ_INSERT_TAIL(&line->in_dialogue, request, pair.in_list);
}

static struct colld_request *find_dialogue(struct line *line, const struct packet *packet,
                                           unsigned call) {
    struct colld_request *request;
    TAILQ_FOREACH (request, &line->in_dialogue, pair.in_list)
        if (request->pair.call == call && request->pair.number == packet->index &&
            request->group->mailbox->group_id == packet->subject)
            return group_is_broken(request->group) ? NULL : request;
    return NULL;
}

/* Sending */

static void on_shipped(struct shipment *shipment) {
    pair_call_end(
        (struct colld_request *)((char *)shipment - offsetof(struct colld_request, pair.shipment)),
        NULL);
}

static void ship(struct colld_request *request, struct line *line, enum packet_kind kind,
                 uint64_t offset) {
    struct pair_call *pair = &request->pair;
    bool has_data = kind == PACKET_MESSAGE || kind == PACKET_DATA;
    pair->shipment = (struct shipment){.packet = {.kind = kind,
                                                  .source = request->group->rank,
                                                  .subject = request->group->mailbox->group_id,
                                                  .index = pair->number,
                                                  .offset = offset,
                                                  .total = pair->bytes},
                                       .data = pair->data,
                                       .bytes = has_data ? pair->bytes : 0,
                                       .shipped = has_data ? on_shipped : NULL};
    line_enqueue(request->group->job, line, &pair->shipment);
}

static void start_send(struct colld_request *request) {
    struct group *group = request->group;
    struct pair_call *pair = &request->pair;
    struct error why;
    struct line *line = group_line(group, pair->peer, &why);
    if (!line) {
        fail(request, &why);
        return;
    }
    pair->number = group->mailbox->sent[pair->peer]++;
    bool is_eager = pair->bytes <= EAGER_BYTES;
    ship(request, line, is_eager ? PACKET_MESSAGE : PACKET_OFFER, pair->tag);
    if (!is_eager)
        join_dialogue(request, line);
}

static void take_acceptance(struct line *line, const struct packet *packet) {
    struct colld_request *request = find_dialogue(line, packet, CALL_SEND);
    if (!request || request->pair.shipment.line)
        return;
    TAILQ_REMOVE(&line->in_dialogue, request, pair.in_list);
    request->pair.dialogue = NULL;
    ship(request, line, PACKET_DATA, 0);
}

/* Receiving */

static bool fits(const struct pair_call *receive, const struct packet *packet) {
    return (receive->peer == NO_PEER || receive->peer == packet->source) &&
           (receive->tag == ANY_TAG || receive->tag == tag_of(packet));
}

static colld_status check_size(const struct colld_request *request, const struct packet *packet,
                               struct error *why) {
    const struct pair_call *pair = &request->pair;
    if (packet->total <= pair->bytes && packet->bytes <= packet->total &&
        packet->total % pair->element_bytes == 0 && packet->source < request->group->size)
        return COLLD_OK;
    return error_set(why, COLLD_ERR_MISMATCH,
                     "rank %u sends %" PRIu64 " bytes with tag %u to rank %u on %s, which takes up "
                     "to %" PRIu64 " elements of %zu bytes; their counts and types must agree",
                     packet->source, packet->total, tag_of(packet), request->group->rank,
                     group_charter(request->group)->head->host, pair->bytes / pair->element_bytes,
                     pair->element_bytes);
}

static void deliver(struct colld_request *request, struct line *line, const struct packet *packet,
                    struct stretch data) {
    struct pair_call *pair = &request->pair;
    struct error why;
    if (check_size(request, packet, &why) != COLLD_OK ||
        (packet->kind == PACKET_OFFER && !line_to(request->group->job, line->rank, &why))) {
        fail(request, &why);
        return;
    }
    if (pair->envelope)
        *pair->envelope = (colld_envelope){(int)packet->source, (int)tag_of(packet),
                                           packet->total / pair->element_bytes, packet->index};
    if (packet->kind == PACKET_MESSAGE) {
        stretch_read(pair->data, data);
        pair_call_end(request, NULL);
        return;
    }
    pair->awaited = packet->source;
    pair->number = packet->index;
    pair->missing_bytes = packet->total;
    join_dialogue(request, line);
    ship(request, line, PACKET_ACCEPT, 0);
}

static void start_receive(struct colld_request *request) {
    struct mailbox *mailbox = request->group->mailbox;
    struct letter *letter;
    TAILQ_FOREACH (letter, &mailbox->letters, in_list)
        if (fits(&request->pair, &letter->packet))
            break;
    if (!letter) {
        request->pair.is_posted = true;
        TAILQ_INSERT_TAIL(&mailbox->receives, request, pair.in_list);
        return;
    }
    TAILQ_REMOVE(&mailbox->letters, letter, in_list);
    deliver(request, letter->line, &letter->packet,
            (struct stretch){{letter->data}, {letter->packet.bytes}});
    free(letter);
}

static void keep(struct job *job, struct letters *letters, struct line *line,
                 const struct packet *packet, struct stretch data) {
    struct letter *letter = malloc(sizeof *letter + packet->bytes);
    if (!letter) {
        lines_lose_packet(job);
        return;
    }
    letter->line = line;
    letter->packet = *packet;
    stretch_read(letter->data, data);
    TAILQ_INSERT_TAIL(letters, letter, in_list);
}

static void take_message(struct job *job, struct line *line, const struct packet *packet,
                         struct stretch data) {
    struct mailbox *mailbox = index_find(&job->mailboxes, packet->subject);
    if (!mailbox) {
        keep(job, &job->strays, line, packet, data);
        return;
    }
    if (group_is_broken(mailbox->group))
        return;
    struct colld_request *request;
    TAILQ_FOREACH (request, &mailbox->receives, pair.in_list)
        if (fits(&request->pair, packet))
            break;
    if (!request) {
        keep(job, &mailbox->letters, line, packet, data);
        return;
    }
    TAILQ_REMOVE(&mailbox->receives, request, pair.in_list);
    request->pair.is_posted = false;
    deliver(request, line, packet, data);
}

static void take_data(struct line *line, const struct packet *packet, struct stretch data) {
    struct colld_request *request = find_dialogue(line, packet, CALL_RECV);
    if (!request || !range_fits(packet->offset, packet->bytes, request->pair.bytes))
        return;
    stretch_read(request->pair.data + packet->offset, data);
    request->pair.missing_bytes -= packet->bytes;
    if (request->pair.missing_bytes == 0)
        pair_call_end(request, NULL);
}

void mailbox_take_packet(struct job *job, struct line *line, const struct packet *packet,
                         struct stretch data) {
    if (packet->kind == PACKET_ACCEPT)
        take_acceptance(line, packet);
    else if (packet->kind == PACKET_DATA)
        take_data(line, packet, data);
    else
        take_message(job, line, packet, data);
}

void mailbox_start(struct colld_request *request) {
    struct group *group = request->group;
    const struct pair_call *pair = &request->pair;
    struct error why;
    journal_note_start(request, pair->call, pair->tag, pair->bytes, pair->peer);
    pair_call_begin(request);
    if (group->job->lines.loss.status != COLLD_OK)
        progress_break_group(group, &group->job->lines.loss);
    if (!group->mailbox && !open_mailbox(group))
        progress_break_for_memory(group);

    if (!group->mailbox || group_is_broken(group)) {
        group_read_breakage(group, &why);
        pair_call_end(request, &why);
    } else if (pair->call == CALL_SEND) {
        start_send(request);
    } else {
        start_receive(request);
    }
}

void mailbox_close(struct group *group) {
    struct letters strays = TAILQ_HEAD_INITIALIZER(strays);
    struct mailbox *mailbox = group->mailbox;
    if (mailbox) {
        index_remove(&group->job->mailboxes, &mailbox->group_id);
        free_letters(&mailbox->letters);
        free(mailbox);
        group->mailbox = NULL;
    }
    move_strays(group->job, group_charter(group)->head->id, &strays);
    free_letters(&strays);
}

void mailbox_drop_strays(struct job *job) {
    free_letters(&job->strays);
}
