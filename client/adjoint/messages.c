/* Recorded sends and receives. A message's derivatives are matched by its number, never by its tag
 * or by their order, so wildcards and the order of waits cannot swap them. */
#include "client/adjoint/elements.h"
#include "client/adjoint/mail.h"
#include "client/adjoint/request.h"

struct message_record {
    colld_record base;
    size_t count;
    colld_type type;
    int peer;
};

/* Rules */

static uint64_t tag_of(const colld_record *record, enum mode mode) {
    return 2 * record->number + mode;
}

static colld_status give(colld_record *base, enum mode mode, void *derivative) {
    const struct message_record *record = (struct message_record *)base;
    void *parcel = mail_begin(base->ad, elements_bytes(record->type, record->count));
    if (!parcel)
        return COLLD_ERR_RESOURCE;
    if (mode == MODE_TANGENT)
        elements_copy(record->type, parcel, derivative, record->count);
    else
        elements_take(record->type, parcel, derivative, record->count);
    return mail_send(base->ad, record->peer, tag_of(base, mode));
}

static colld_status get(colld_record *base, enum mode mode, void *derivative) {
    const struct message_record *record = (struct message_record *)base;
    return mail_receive(base->ad, &(struct wanted){record->peer, tag_of(base, mode), derivative,
                                                   record->count, record->type,
                                                   .adds = mode == MODE_REVERSE});
}

static colld_status send_tangent(colld_record *record, void *in, void *out) {
    (void)out;
    return give(record, MODE_TANGENT, in);
}

static colld_status send_reverse(colld_record *record, void *in, void *out) {
    (void)out;
    return get(record, MODE_REVERSE, in);
}

static colld_status recv_tangent(colld_record *record, void *in, void *out) {
    (void)in;
    return get(record, MODE_TANGENT, out);
}

static colld_status recv_reverse(colld_record *record, void *in, void *out) {
    (void)in;
    return give(record, MODE_REVERSE, out);
}

/* By the side on which the message has its buffer. */
static const struct record_kind kinds[SIDES] = {
    {FAMILY_MESSAGE, .rules = {send_tangent, send_reverse}},
    {FAMILY_MESSAGE, .rules = {recv_tangent, recv_reverse}},
};

/* Recording */

static void describe(struct delivery *delivery, enum side side, int peer, uint64_t number,
                     size_t count) {
    struct message_record *record = (struct message_record *)delivery->record;
    const colld_ad *ad = record->base.ad;
    uint64_t source = (uint64_t)(side == SIDE_IN ? ad->rank : peer);
    uint64_t target = (uint64_t)(side == SIDE_IN ? peer : ad->rank);
    record->peer = peer;
    record->count = count;
    record->base.extents[side] = elements_bytes(record->type, count);
    record->base.number = number;
    record->base.key = session_key(ad, (source + 1) << 32 | target, number);
    record->base.share = side == SIDE_IN ? record->base.key : -record->base.key;
}

/* Does all that can fail before the plain call. */
static colld_status prepare(const char *function, colld_ad *ad, enum side side, const void *buffer,
                            size_t count, colld_type type, colld_record **record,
                            colld_ad_request **request, struct delivery *delivery,
                            colld_request ***plain) {
    colld_status status = request_check_call(function, ad, type, record, request);
    if (status != COLLD_OK || (status = mail_open(ad)) != COLLD_OK)
        return status;
    struct message_record *made = record_create(ad, &kinds[side], function, sizeof *made);
    if (!made)
        return COLLD_ERR_RESOURCE;
    made->type = type;
    made->base.extents[side] = elements_bytes(type, count);
    status = delivery_init(delivery, &made->base, record, buffer, buffer);
    if (status == COLLD_OK && (status = request_prepare(ad, request, plain)) != COLLD_OK)
        delivery_finish(delivery, status);
    return status;
}

colld_status colld_ad_send(colld_ad *ad, const void *in, size_t count, colld_type type, int target,
                           int tag, colld_record **record, colld_ad_request **request) {
    struct delivery delivery;
    colld_request **plain;
    colld_status status =
        prepare(__func__, ad, SIDE_IN, in, count, type, record, request, &delivery, &plain);
    if (status != COLLD_OK)
        return status;
    watch_begin(&ad->watch, AWAITS_OTHER);
    status = colld_send(ad->channels[CHANNEL_VALUES], in, count, type, target, tag, plain);
    watch_end(&ad->watch);
    if (status == COLLD_OK)
        describe(&delivery, SIDE_IN, target, mail_number_message(ad->mail, target), count);
    return delivery_finish(&delivery, request_started(ad, request, status));
}

static colld_status finish_receive(colld_ad_request *receive, colld_status status) {
    const colld_envelope *envelope = &receive->envelope;
    if (status == COLLD_OK)
        describe(&receive->delivery, SIDE_OUT, envelope->source, envelope->number, envelope->count);
    if (status == COLLD_OK && receive->users_envelope)
        *receive->users_envelope = *envelope;
    return delivery_finish(&receive->delivery, status);
}

colld_status colld_ad_recv(colld_ad *ad, void *out, size_t count, colld_type type, int source,
                           int tag, colld_envelope *envelope, colld_record **record,
                           colld_ad_request **request) {
    struct delivery delivery;
    colld_request **plain;
    colld_status status =
        prepare(__func__, ad, SIDE_OUT, out, count, type, record, request, &delivery, &plain);
    if (status != COLLD_OK)
        return status;
    colld_ad_request blocking;
    colld_ad_request *receive = request ? *request : &blocking;
    receive->on_complete = finish_receive;
    receive->delivery = delivery;
    receive->users_envelope = envelope;

    watch_begin(&ad->watch, AWAITS_OTHER);
    status = colld_recv(ad->channels[CHANNEL_VALUES], out, count, type, source, tag,
                        &receive->envelope, plain);
    watch_end(&ad->watch);
    if (request_started(ad, request, status) != COLLD_OK)
        return delivery_finish(&delivery, status);
    return request ? COLLD_OK : finish_receive(receive, COLLD_OK);
}
