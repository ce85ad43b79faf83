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
    TAILQ_ENTRY(letter) from_source; /* Unless it is a stray. */
    struct line *line;
    struct packet packet;
    uint8_t data[];
};

static uint32_t tag_of(const struct packet *packet) {
    return (uint32_t)packet->offset;
}

static struct correspondent *correspondent_of(struct mailbox *mailbox, uint32_t rank) {
    struct correspondent *correspondent = &mailbox->correspondents[rank];
    if (!correspondent->letters.tqh_last) {
        TAILQ_INIT(&correspondent->receives);
        TAILQ_INIT(&correspondent->letters);
    }
    return correspondent;
}

static void file_letter(struct mailbox *mailbox, struct letter *letter) {
    struct letters *from_source = &correspondent_of(mailbox, letter->packet.source)->letters;
    TAILQ_INSERT_TAIL(&mailbox->letters, letter, in_list);
    TAILQ_INSERT_TAIL(from_source, letter, from_source);
}

/* They go to the group's mailbox if it has one, and are otherwise dropped. */
static void take_strays(struct group *group) {
    struct job *job = group->job;
    for (struct letter *letter = TAILQ_FIRST(&job->strays), *next; letter; letter = next) {
        next = TAILQ_NEXT(letter, in_list);
        if (letter->packet.subject != group_charter(group)->head->id)
            continue;
        TAILQ_REMOVE(&job->strays, letter, in_list);
        if (group->mailbox && letter->packet.source < group->size)
            file_letter(group->mailbox, letter);
        else
            free(letter);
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
    struct mailbox *mailbox =
        calloc(1, sizeof *mailbox + group->size * sizeof(struct correspondent));
    if (!mailbox)
        return false;
    mailbox->group_id = group_charter(group)->head->id;
    mailbox->group = group;
    TAILQ_INIT(&mailbox->open_receives);
    TAILQ_INIT(&mailbox->letters);
    if (!index_try_add(&group->job->mailboxes, &mailbox->group_id)) {
        free(mailbox);
        return false;
    }
    group->mailbox = mailbox;
    take_strays(group);
    return true;
}

/* The other end would wait for ever, so all must hear of it. */
static void fail(struct colld_request *request, const struct error *why) {
    progress_break_group(request->group, why);
    pair_call_end(request, why);
}

static struct colld_request *find_dialogue(const struct pair_call_list *list,
                                           const struct packet *packet) {
    struct colld_request *request;
    TAILQ_FOREACH (request, list, pair.in_list)
        if (request->pair.number == packet->index &&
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
                                       .zeroes_data = pair->form == FORM_TAKEN,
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
    pair->number = group->mailbox->correspondents[pair->peer].sent++;
    bool is_eager = pair->bytes <= EAGER_BYTES;
    ship(request, line, is_eager ? PACKET_MESSAGE : PACKET_OFFER, pair->tag);
    if (!is_eager)
        pair_call_move(request, &line->offering);
}

static void take_acceptance(struct line *line, const struct packet *packet) {
    struct colld_request *request = find_dialogue(&line->offering, packet);
    if (!request || request->pair.shipment.line)
        return;
    pair_call_move(request, NULL);
    ship(request, line, PACKET_DATA, 0);
}

/* Receiving */

static bool fits_tag(const struct pair_call *receive, const struct packet *packet) {
    return receive->tag == ANY_TAG || receive->tag == tag_of(packet);
}

static colld_status check_size(const struct colld_request *request, const struct packet *packet,
                               struct error *why) {
    const struct pair_call *pair = &request->pair;
    if (packet->total <= pair->bytes && packet->bytes <= packet->total &&
        packet->total % pair->element_bytes == 0)
        return COLLD_OK;
    return error_set(why, COLLD_ERR_MISMATCH,
                     "rank %u sends %" PRIu64 " bytes with tag %u to rank %u on %s, which takes up "
                     "to %" PRIu64 " elements of %zu bytes; their counts and types must agree",
                     packet->source, packet->total, tag_of(packet), request->group->rank,
                     group_charter(request->group)->head->host, pair->bytes / pair->element_bytes,
                     pair->element_bytes);
}

static void write_output(const struct pair_call *receive, uint64_t offset, struct stretch data) {
    if (data.bytes[0] == 0)
        return;
    if (form_pours(receive->form))
        stretch_pour((struct operand){receive->data + offset, receive->form}, data);
    else
        stretch_read(receive->data + offset, data);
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
        write_output(pair, 0, data);
        pair_call_end(request, NULL);
        return;
    }
    pair->awaited = packet->source;
    pair->number = packet->index;
    pair->missing_bytes = packet->total;
    pair_call_move(request, &line->accepting);
    ship(request, line, PACKET_ACCEPT, 0);
}

static struct letter *find_letter(struct mailbox *mailbox, const struct pair_call *receive) {
    bool is_open = receive->peer == NO_PEER;
    struct letter *letter = TAILQ_FIRST(
        is_open ? &mailbox->letters : &correspondent_of(mailbox, receive->peer)->letters);
    while (letter && !fits_tag(receive, &letter->packet))
        letter = is_open ? TAILQ_NEXT(letter, in_list) : TAILQ_NEXT(letter, from_source);
    return letter;
}

static void start_receive(struct colld_request *request) {
    struct mailbox *mailbox = request->group->mailbox;
    struct pair_call *pair = &request->pair;
    struct letter *letter = find_letter(mailbox, pair);
    if (!letter) {
        pair->number = mailbox->turns++;
        pair_call_move(request, pair->peer == NO_PEER
                                    ? &mailbox->open_receives
                                    : &correspondent_of(mailbox, pair->peer)->receives);
        return;
    }
    TAILQ_REMOVE(&mailbox->letters, letter, in_list);
    TAILQ_REMOVE(&mailbox->correspondents[letter->packet.source].letters, letter, from_source);
    deliver(request, letter->line, &letter->packet,
            (struct stretch){{letter->data}, {letter->packet.bytes}});
    free(letter);
}

/* With `mailbox` NULL, as a stray. */
static void keep(struct job *job, struct mailbox *mailbox, struct line *line,
                 const struct packet *packet, struct stretch data) {
    struct letter *letter = malloc(sizeof *letter + packet->bytes);
    if (!letter) {
        lines_lose_packet(job);
        return;
    }
    letter->line = line;
    letter->packet = *packet;
    stretch_read(letter->data, data);
    if (mailbox)
        file_letter(mailbox, letter);
    else
        TAILQ_INSERT_TAIL(&job->strays, letter, in_list);
}

static struct colld_request *first_that_fits(const struct pair_call_list *receives,
                                             const struct packet *packet) {
    struct colld_request *request = TAILQ_FIRST(receives);
    while (request && !fits_tag(&request->pair, packet))
        request = TAILQ_NEXT(request, pair.in_list);
    return request;
}

static struct colld_request *find_receive(struct mailbox *mailbox, const struct packet *packet) {
    struct colld_request *named =
        first_that_fits(&correspondent_of(mailbox, packet->source)->receives, packet);
    struct colld_request *open = first_that_fits(&mailbox->open_receives, packet);
    return !named || (open && open->pair.number < named->pair.number) ? open : named;
}

static void take_message(struct job *job, struct line *line, const struct packet *packet,
                         struct stretch data) {
    struct mailbox *mailbox = index_find(&job->mailboxes, packet->subject);
    if (mailbox && (group_is_broken(mailbox->group) || packet->source >= mailbox->group->size))
        return;
    struct colld_request *request = mailbox ? find_receive(mailbox, packet) : NULL;
    if (request)
        deliver(request, line, packet, data);
    else
        keep(job, mailbox, line, packet, data);
}

static void take_data(struct line *line, const struct packet *packet, struct stretch data) {
    struct colld_request *request = find_dialogue(&line->accepting, packet);
    if (!request || !range_fits(packet->offset, packet->bytes, request->pair.bytes))
        return;
    write_output(&request->pair, packet->offset, data);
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
    struct mailbox *mailbox = group->mailbox;
    if (mailbox) {
        index_remove(&group->job->mailboxes, &mailbox->group_id);
        free_letters(&mailbox->letters);
        free(mailbox);
        group->mailbox = NULL;
    }
    take_strays(group);
}

void mailbox_drop_strays(struct job *job) {
    free_letters(&job->strays);
}
