#include "client/adjoint/mail.h"

#include "client/adjoint/errors.h"

#include <limits.h>
#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* A receiver must have room for whatever comes next, so a sender first tells it of anything longer
 * than all before. */
enum { TAG_LONGER = INT_MAX, TAG_MASK = INT_MAX / 2, FIRST_ROOM_BYTES = 4096 };

/* malloc would give large parcels back to the kernel, and each new one would fault its pages in. */
enum { SPARES = 8, LEAST_SPARE_BYTES = 64 << 10 };

struct peer {
    uint64_t messages; /* Recorded sends to it. */
    _Atomic uint64_t sent;
    _Atomic uint64_t received;
    size_t longest_sent;
    size_t longest_received;
};

struct parcel {
    STAILQ_ENTRY(parcel) next;
    colld_request *request;
    size_t bytes;
    size_t capacity;
    colld_request *announcement;
    alignas(max_align_t) char data[];
};
STAILQ_HEAD(parcels, parcel);

/* What came early. A peer that is whole sweeps ahead has sent several with one tag. */
struct pigeonhole {
    int peer;
    int tag;
    struct parcels parcels;
};

struct mail {
    struct parcels sending; /* Oldest first. */
    struct parcel *begun;
    struct parcel *taken; /* From a pigeonhole, and still in use. */
    void *pigeonholes;
    struct parcel *spares[SPARES];
    int spare_count;
    struct peer peers[];
};

colld_status mail_open(colld_ad *ad) {
    if (ad->watch.watcher)
        return COLLD_OK;
    if (!ad->mail)
        ad->mail = calloc(1, sizeof *ad->mail + (size_t)ad->size * sizeof(struct peer));
    if (!ad->mail)
        return ad_out_of_memory();
    STAILQ_INIT(&ad->mail->sending);
    return watch_start(ad);
}

static void free_parcels(struct parcels *parcels) {
    for (struct parcel *parcel = STAILQ_FIRST(parcels), *next; parcel; parcel = next) {
        next = STAILQ_NEXT(parcel, next);
        colld_wait(parcel->announcement);
        colld_wait(parcel->request);
        free(parcel);
    }
}

static void free_pigeonhole(void *pigeonhole) {
    free_parcels(&((struct pigeonhole *)pigeonhole)->parcels);
    free(pigeonhole);
}

void mail_destroy(struct mail *mail) {
    if (!mail)
        return;
    free_parcels(&mail->sending);
    tdestroy(mail->pigeonholes, free_pigeonhole);
    free(mail->taken);
    for (int i = 0; i < mail->spare_count; i++)
        free(mail->spares[i]);
    free(mail);
}

uint64_t mail_number_message(struct mail *mail, int peer) {
    return mail->peers[peer].messages++;
}

uint64_t mail_sent(const struct mail *mail, int peer) {
    return atomic_load(&mail->peers[peer].sent);
}

uint64_t mail_received(const struct mail *mail, int peer) {
    return atomic_load(&mail->peers[peer].received);
}

static struct parcel *parcel_create(struct mail *mail, size_t bytes) {
    bool reuses = bytes >= LEAST_SPARE_BYTES && mail->spare_count > 0;
    struct parcel *parcel = reuses ? mail->spares[--mail->spare_count] : NULL;
    size_t capacity = parcel ? parcel->capacity : 0;
    if (!parcel || capacity < bytes) {
        free(parcel);
        capacity = bytes;
        parcel = malloc(sizeof *parcel + capacity);
    }
    if (parcel)
        *parcel = (struct parcel){.bytes = bytes, .capacity = capacity};
    else
        ad_out_of_memory();
    return parcel;
}

static void parcel_destroy(struct mail *mail, struct parcel *parcel) {
    if (parcel && parcel->capacity >= LEAST_SPARE_BYTES && mail->spare_count < SPARES)
        mail->spares[mail->spare_count++] = parcel;
    else
        free(parcel);
}

/* Sending */

static colld_status free_what_has_gone(struct mail *mail) {
    colld_status status = COLLD_OK;
    for (struct parcel *oldest; status == COLLD_OK && (oldest = STAILQ_FIRST(&mail->sending));) {
        bool complete;
        status = colld_test(oldest->request, &complete);
        if (!complete)
            break;
        colld_wait(oldest->announcement);
        STAILQ_REMOVE_HEAD(&mail->sending, next);
        parcel_destroy(mail, oldest);
    }
    return status;
}

void *mail_begin(colld_ad *ad, size_t bytes) {
    struct parcel *parcel = ad->mail->begun = parcel_create(ad->mail, bytes);
    return parcel ? parcel->data : NULL;
}

static colld_status post(colld_ad *ad, const void *data, size_t bytes, int peer, int tag,
                         colld_request **request) {
    count_add(&ad->mail->peers[peer].sent, 1);
    return colld_send(ad->channels[CHANNEL_DERIVATIVES], data, bytes, COLLD_BYTE, peer, tag,
                      request);
}

colld_status mail_send(colld_ad *ad, int peer, uint64_t tag) {
    struct mail *mail = ad->mail;
    struct parcel *parcel = mail->begun;
    STAILQ_INSERT_TAIL(&mail->sending, parcel, next);
    colld_status status = COLLD_OK;
    if (parcel->bytes > FIRST_ROOM_BYTES && parcel->bytes > mail->peers[peer].longest_sent) {
        mail->peers[peer].longest_sent = parcel->bytes;
        status =
            post(ad, &parcel->bytes, sizeof parcel->bytes, peer, TAG_LONGER, &parcel->announcement);
    }
    if (status == COLLD_OK)
        status =
            post(ad, parcel->data, parcel->bytes, peer, (int)(tag & TAG_MASK), &parcel->request);
    return status == COLLD_OK ? free_what_has_gone(mail) : status;
}

/* Receiving */

static int compare_pigeonholes(const void *left, const void *right) {
    const struct pigeonhole *a = left;
    const struct pigeonhole *b = right;
    return a->peer != b->peer ? a->peer - b->peer : a->tag - b->tag;
}

static struct pigeonhole *find_pigeonhole(const struct mail *mail, int peer, int tag) {
    struct pigeonhole **found = tfind(&(struct pigeonhole){.peer = peer, .tag = tag},
                                      &mail->pigeonholes, compare_pigeonholes);
    return found ? *found : NULL;
}

static struct pigeonhole *add_pigeonhole(struct mail *mail, int peer, int tag) {
    struct pigeonhole *pigeonhole = malloc(sizeof *pigeonhole);
    if (!pigeonhole)
        return NULL;
    *pigeonhole = (struct pigeonhole){peer, tag, STAILQ_HEAD_INITIALIZER(pigeonhole->parcels)};
    if (tsearch(pigeonhole, &mail->pigeonholes, compare_pigeonholes))
        return pigeonhole;
    free(pigeonhole);
    return NULL;
}

static colld_status put_aside(struct mail *mail, const colld_envelope *envelope, const void *data) {
    struct parcel *parcel = parcel_create(mail, envelope->count);
    struct pigeonhole *pigeonhole = find_pigeonhole(mail, envelope->source, envelope->tag);
    if (parcel && !pigeonhole)
        pigeonhole = add_pigeonhole(mail, envelope->source, envelope->tag);
    if (!parcel || !pigeonhole) {
        free(parcel);
        return ad_out_of_memory();
    }
    memcpy(parcel->data, data, parcel->bytes);
    STAILQ_INSERT_TAIL(&pigeonhole->parcels, parcel, next);
    return COLLD_OK;
}

static struct parcel *take_from_pigeonhole(struct mail *mail, int peer, int tag) {
    struct pigeonhole *pigeonhole = find_pigeonhole(mail, peer, tag);
    if (!pigeonhole)
        return NULL;
    struct parcel *parcel = STAILQ_FIRST(&pigeonhole->parcels);
    STAILQ_REMOVE_HEAD(&pigeonhole->parcels, next);
    if (STAILQ_EMPTY(&pigeonhole->parcels)) {
        tdelete(pigeonhole, &mail->pigeonholes, compare_pigeonholes);
        free(pigeonhole);
    }
    return parcel;
}

/* It comes into the session's scratch memory. */
static colld_status receive_next(colld_ad *ad, int source, colld_envelope *envelope) {
    struct peer *peer = &ad->mail->peers[source];
    size_t room = peer->longest_received ? peer->longest_received : FIRST_ROOM_BYTES;
    if (!session_scratch(ad, room))
        return COLLD_ERR_RESOURCE;
    watch_begin(&ad->watch, source);
    colld_status status = colld_recv(ad->channels[CHANNEL_DERIVATIVES], ad->scratch, room,
                                     COLLD_BYTE, source, COLLD_ANY, envelope, NULL);
    watch_end(&ad->watch);
    count_add(&peer->received, 1);
    return status;
}

static colld_status receive_until(colld_ad *ad, int peer, int tag, colld_envelope *envelope) {
    colld_status status = COLLD_OK;
    while (status == COLLD_OK && (status = receive_next(ad, peer, envelope)) == COLLD_OK &&
           envelope->tag != tag) {
        if (envelope->tag == TAG_LONGER)
            ad->mail->peers[peer].longest_received = *(const size_t *)ad->scratch;
        else
            status = put_aside(ad->mail, envelope, ad->scratch);
    }
    return status;
}

colld_status mail_receive(colld_ad *ad, int peer, uint64_t tag, size_t bytes, const void **data) {
    struct mail *mail = ad->mail;
    parcel_destroy(mail, mail->taken);
    struct parcel *early = mail->taken = take_from_pigeonhole(mail, peer, (int)(tag & TAG_MASK));
    colld_envelope envelope = {.count = early ? early->bytes : 0};
    colld_status status =
        early ? COLLD_OK : receive_until(ad, peer, (int)(tag & TAG_MASK), &envelope);
    *data = early ? early->data : ad->scratch;
    if (status != COLLD_OK || envelope.count == bytes)
        return status;
    return ad_error(
        COLLD_ERR_MISMATCH,
        "rank %d has %zu bytes in this message, but rank %d has %zu; give both the same type", peer,
        envelope.count, ad->rank, bytes);
}
