#include "client/adjoint/mail.h"

#include "client/adjoint/elements.h"
#include "client/adjoint/errors.h"

#include <limits.h>
#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* A receiver must have room for whatever comes next, so a sender first announces anything longer
 * than all before. It announces all that is large too, which can then be poured into its place. */
enum { TAG_ANNOUNCEMENT = INT_MAX, TAG_MASK = INT_MAX / 2 };
enum { FIRST_ROOM_BYTES = 4096, LARGE_BYTES = 256 << 10 };

struct announcement {
    uint64_t bytes;
    int64_t tag;
};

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
    struct announcement announcement;
    colld_request *announcing;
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
        colld_wait(parcel->announcing);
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

/* What is large is always announced, so no room is kept for it. */
static void note_length(size_t *longest, size_t bytes) {
    *longest = bytes < LARGE_BYTES ? bytes : *longest;
}

/* Sending */

static colld_status free_what_has_gone(struct mail *mail) {
    colld_status status = COLLD_OK;
    for (struct parcel *oldest; status == COLLD_OK && (oldest = STAILQ_FIRST(&mail->sending));) {
        bool complete;
        status = colld_test(oldest->request, &complete);
        if (!complete)
            break;
        colld_wait(oldest->announcing);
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
    size_t *longest = &mail->peers[peer].longest_sent;
    if (parcel->bytes > FIRST_ROOM_BYTES &&
        (parcel->bytes > *longest || parcel->bytes >= LARGE_BYTES)) {
        note_length(longest, parcel->bytes);
        parcel->announcement = (struct announcement){parcel->bytes, (int64_t)(tag & TAG_MASK)};
        status = post(ad, &parcel->announcement, sizeof parcel->announcement, peer,
                      TAG_ANNOUNCEMENT, &parcel->announcing);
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

static colld_status receive(colld_ad *ad, bool pours, void *out, size_t count, colld_type type,
                            int source, colld_envelope *envelope) {
    colld_group *group = ad->channels[CHANNEL_DERIVATIVES];
    watch_begin(&ad->watch, source);
    colld_status status = colld_recv(pours ? colld_pouring(group) : group, out, count, type, source,
                                     COLLD_ANY, envelope, NULL);
    watch_end(&ad->watch);
    count_add(&ad->mail->peers[source].received, 1);
    return status;
}

static colld_status receive_in_scratch(colld_ad *ad, int source, size_t room,
                                       colld_envelope *envelope) {
    if (!session_scratch(ad, room))
        return COLLD_ERR_RESOURCE;
    return receive(ad, false, ad->scratch, room, COLLD_BYTE, source, envelope);
}

static colld_status unwrap(const colld_ad *ad, const struct wanted *wanted, const void *data,
                           size_t bytes) {
    size_t expected = elements_bytes(wanted->type, wanted->count);
    if (bytes != expected)
        return ad_error(
            COLLD_ERR_MISMATCH,
            "rank %d has %zu bytes in this message, but rank %d has %zu; give both the same type",
            wanted->peer, bytes, ad->rank, expected);
    (wanted->adds ? elements_add : elements_copy)(wanted->type, wanted->derivative, data,
                                                  wanted->count);
    return COLLD_OK;
}

/* Takes the peer's next derivative, and sets `found` if that was the one wanted. */
static colld_status receive_next(colld_ad *ad, const struct wanted *wanted, bool *found) {
    int tag = (int)(wanted->tag & TAG_MASK);
    size_t *longest = &ad->mail->peers[wanted->peer].longest_received;
    colld_envelope envelope;
    colld_status status =
        receive_in_scratch(ad, wanted->peer, *longest ? *longest : FIRST_ROOM_BYTES, &envelope);
    if (status == COLLD_OK && envelope.tag == TAG_ANNOUNCEMENT) {
        struct announcement next = *(const struct announcement *)ad->scratch;
        note_length(longest, next.bytes);
        *found = next.tag == tag && next.bytes == elements_bytes(wanted->type, wanted->count);
        if (*found)
            return receive(ad, wanted->adds, wanted->derivative, wanted->count, wanted->type,
                           wanted->peer, NULL);
        status = receive_in_scratch(ad, wanted->peer, next.bytes, &envelope);
    }
    if (status != COLLD_OK)
        return status;
    *found = envelope.tag == tag;
    return *found ? unwrap(ad, wanted, ad->scratch, envelope.count)
                  : put_aside(ad->mail, &envelope, ad->scratch);
}

colld_status mail_receive(colld_ad *ad, const struct wanted *wanted) {
    struct parcel *early =
        take_from_pigeonhole(ad->mail, wanted->peer, (int)(wanted->tag & TAG_MASK));
    colld_status status = early ? unwrap(ad, wanted, early->data, early->bytes) : COLLD_OK;
    bool found = early != NULL;
    parcel_destroy(ad->mail, early);
    while (status == COLLD_OK && !found)
        status = receive_next(ad, wanted, &found);
    return status;
}
