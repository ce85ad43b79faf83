#include "client/adjoint/epoch.h"

#include "client/adjoint/elements.h"
#include "client/adjoint/errors.h"

#include <stdlib.h>
#include <string.h>

/* Below this, copies through scratch memory cost less than describing the pieces. */
enum { POURED_BYTES = 16 << 10 };

/* colld plans a call, and reports it, by the extent of its buffers. */
enum { MOST_EXTENT_PER_BYTE = 4 };

struct piece {
    size_t place; /* An offset in the window, or the index of an access of this rank's. */
    size_t count;
    uint8_t type;
    bool in_window;
    bool adds;
};

/* The bytes that an alltoallv moves for each peer, packed. */
struct blocks {
    size_t *bytes;
    size_t *offsets;
    size_t total;
};

/* The pieces that are read here, or those that are written. They are in the order of their peers.
 * Those of puts and accumulates come before those of gets, each in the order of calling. That is
 * the order on the other rank too, and the one in which a target applies accumulates. */
struct end {
    struct piece *pieces;
    size_t count;
    struct blocks blocks;
    bool is_simple; /* It has at most one piece for each peer. */
};

struct epoch {
    _Atomic size_t references;
    size_t bytes;
    struct access *accesses;
    size_t access_count;
    struct end ends[SIDES];
};

/* Making one */

static bool blocks_init(struct blocks *blocks, int size) {
    blocks->bytes = calloc(2 * (size_t)size, sizeof(size_t));
    blocks->offsets = blocks->bytes ? blocks->bytes + size : NULL;
    return blocks->bytes != NULL;
}

static void blocks_pack(struct blocks *blocks, int size) {
    for (int peer = 0; peer < size; peer++) {
        blocks->offsets[peer] = blocks->total;
        blocks->total += blocks->bytes[peer];
    }
}

static colld_status exchange(colld_ad *ad, const struct blocks *from, const void *in,
                             const struct blocks *to, void *out) {
    return colld_alltoallv(ad->group, in, from->bytes, from->offsets, out, to->bytes, to->offsets,
                           COLLD_BYTE, NULL);
}

/* Accesses, grouped by the rank at their other end. */
struct list {
    struct access *accesses;
    struct blocks blocks;
    size_t *indices; /* Of this rank's own, among its calls. */
};

static void list_fini(struct list *list) {
    free(list->accesses);
    free(list->blocks.bytes);
    free(list->indices);
}

static colld_status sort_by_target(const struct epoch *epoch, int size, struct list *own) {
    own->accesses = malloc((epoch->access_count + 1) * sizeof *own->accesses);
    own->indices = malloc((epoch->access_count + 1) * sizeof *own->indices);
    if (!own->accesses || !own->indices || !blocks_init(&own->blocks, size))
        return ad_out_of_memory();
    for (size_t i = 0; i < epoch->access_count; i++)
        own->blocks.bytes[epoch->accesses[i].target] += sizeof(struct access);
    blocks_pack(&own->blocks, size);
    memset(own->blocks.bytes, 0, (size_t)size * sizeof(size_t));
    for (size_t i = 0; i < epoch->access_count; i++) {
        int target = epoch->accesses[i].target;
        size_t slot =
            (own->blocks.offsets[target] + own->blocks.bytes[target]) / sizeof(struct access);
        own->blocks.bytes[target] += sizeof(struct access);
        own->accesses[slot] = epoch->accesses[i];
        own->indices[slot] = i;
    }
    return COLLD_OK;
}

static colld_status tell_targets(colld_ad *ad, const struct list *own, struct list *others) {
    if (!blocks_init(&others->blocks, ad->size))
        return ad_out_of_memory();
    colld_status status = colld_alltoall(ad->group, own->blocks.bytes, others->blocks.bytes,
                                         sizeof(size_t), COLLD_BYTE, NULL);
    if (status != COLLD_OK)
        return status;
    blocks_pack(&others->blocks, ad->size);
    others->accesses = malloc(others->blocks.total + 1);
    if (!others->accesses)
        return ad_out_of_memory();
    return exchange(ad, &own->blocks, own->accesses, &others->blocks, others->accesses);
}

/* Appends the pieces of the list's gets with `peer`, or of its other accesses. */
static void add_pieces(struct end *end, const struct list *list, int peer, bool gets) {
    size_t first = list->blocks.offsets[peer] / sizeof(struct access);
    for (size_t i = first; i < first + list->blocks.bytes[peer] / sizeof(struct access); i++) {
        const struct access *access = &list->accesses[i];
        if ((access->kind == ACCESS_GET) != gets || access->count == 0)
            continue;
        size_t place =
            list->indices ? list->indices[i] : elements_bytes(access->type, access->displacement);
        end->pieces[end->count++] = (struct piece){place, access->count, (uint8_t)access->type,
                                                   !list->indices, access->kind == ACCESS_ADD};
        end->blocks.bytes[peer] += elements_bytes(access->type, access->count);
    }
}

static size_t count_accesses(const struct list *list, bool gets) {
    size_t count = 0;
    for (size_t i = 0; i < list->blocks.total / sizeof(struct access); i++)
        count += (list->accesses[i].kind == ACCESS_GET) == gets;
    return count;
}

static colld_status end_init(struct end *end, int size, const struct list *puts,
                             const struct list *gets) {
    end->pieces = malloc((count_accesses(puts, false) + count_accesses(gets, true) + 1) *
                         sizeof(struct piece));
    if (!end->pieces || !blocks_init(&end->blocks, size))
        return ad_out_of_memory();
    end->is_simple = true;
    for (int peer = 0; peer < size; peer++) {
        size_t before = end->count;
        add_pieces(end, puts, peer, false);
        add_pieces(end, gets, peer, true);
        end->is_simple &= end->count - before <= 1;
    }
    blocks_pack(&end->blocks, size);
    return COLLD_OK;
}

static colld_status find_pieces(colld_ad *ad, struct epoch *epoch) {
    struct list own = {0};
    struct list others = {0};
    colld_status status = sort_by_target(epoch, ad->size, &own);
    if (status == COLLD_OK)
        status = tell_targets(ad, &own, &others);
    if (status == COLLD_OK)
        status = end_init(&epoch->ends[SIDE_IN], ad->size, &own, &others);
    if (status == COLLD_OK)
        status = end_init(&epoch->ends[SIDE_OUT], ad->size, &others, &own);
    list_fini(&own);
    list_fini(&others);
    return status;
}

colld_status epoch_create(colld_ad *ad, const struct access *accesses, size_t count,
                          struct epoch **epoch) {
    size_t bytes = sizeof(struct epoch) + count * sizeof *accesses;
    struct epoch *made = malloc(bytes);
    if (!made)
        return ad_out_of_memory();
    *made = (struct epoch){1, bytes, (struct access *)(made + 1), .access_count = count};
    if (count > 0)
        memcpy(made->accesses, accesses, count * sizeof *accesses);
    colld_status status = find_pieces(ad, made);
    if (status != COLLD_OK) {
        epoch_release(made);
        return status;
    }
    for (enum side side = 0; side < SIDES; side++)
        made->bytes +=
            made->ends[side].count * sizeof(struct piece) + 2 * (size_t)ad->size * sizeof(size_t);
    *epoch = made;
    return COLLD_OK;
}

struct epoch *epoch_hold(struct epoch *epoch) {
    atomic_fetch_add_explicit(&epoch->references, 1, memory_order_relaxed);
    return epoch;
}

void epoch_release(struct epoch *epoch) {
    if (!epoch || atomic_fetch_sub(&epoch->references, 1) > 1)
        return;
    for (enum side side = 0; side < SIDES; side++) {
        free(epoch->ends[side].pieces);
        free(epoch->ends[side].blocks.bytes);
    }
    free(epoch);
}

size_t epoch_bytes(const struct epoch *epoch) {
    return epoch->bytes;
}

const struct access *epoch_accesses(const struct epoch *epoch, size_t *count) {
    *count = epoch->access_count;
    return epoch->accesses;
}

/* Its derivatives */

struct derivatives {
    void *const *buffers;
    char *window;
};

static void *locate(const struct piece *piece, struct derivatives derivatives) {
    return piece->in_window ? derivatives.window + piece->place : derivatives.buffers[piece->place];
}

/* Backwards, so that of the pieces that overwrote an element, the last takes its adjoint. */
static void pack(const struct end *end, enum mode mode, struct derivatives from, char *packed) {
    packed += end->blocks.total;
    for (size_t i = end->count; i-- > 0;) {
        const struct piece *piece = &end->pieces[i];
        packed -= piece->count * element_bytes(piece->type);
        if (mode == MODE_REVERSE && !piece->adds)
            elements_take(piece->type, packed, locate(piece, from), piece->count);
        else
            elements_copy(piece->type, packed, locate(piece, from), piece->count);
    }
}

static void unpack(const struct end *end, enum mode mode, const char *packed,
                   struct derivatives to) {
    for (size_t i = 0; i < end->count; i++) {
        const struct piece *piece = &end->pieces[i];
        if (mode == MODE_REVERSE || piece->adds)
            elements_add(piece->type, locate(piece, to), packed, piece->count);
        else
            elements_copy(piece->type, locate(piece, to), packed, piece->count);
        packed += piece->count * element_bytes(piece->type);
    }
}

/* Describes a simple end as one buffer with a block for each peer. */
static bool describe_in_place(const struct end *end, struct derivatives derivatives,
                              colld_type type, int size, void **base, size_t *counts,
                              size_t *displacements) {
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t i = 0; i < end->count; i++) {
        uintptr_t address = (uintptr_t)locate(&end->pieces[i], derivatives);
        lowest = address < lowest ? address : lowest;
    }
    *base = end->count > 0 ? (void *)lowest : NULL;
    const struct piece *piece = end->pieces;
    for (int peer = 0; peer < size; peer++) {
        if (end->blocks.bytes[peer] == 0)
            continue;
        size_t offset = (uintptr_t)locate(piece, derivatives) - lowest;
        if (piece->type != type || offset % element_bytes(type) != 0 ||
            offset / MOST_EXTENT_PER_BYTE > end->blocks.total)
            return false;
        displacements[peer] = offset / element_bytes(type);
        counts[peer] = piece++->count;
    }
    return true;
}

static bool is_worth_pouring(const struct end *from, const struct end *to) {
    bool can =
        from->is_simple && to->is_simple && from->blocks.total + to->blocks.total >= POURED_BYTES;
    for (size_t i = 0; can && i < from->count; i++)
        can = !from->pieces[i].adds; /* Such a piece keeps its adjoint. */
    return can;
}

/* Gives COLLD_ERR_INVALID, with nothing started, if the pieces do not allow it. */
static colld_status pour(colld_ad *ad, const struct end *from, const struct end *to,
                         struct derivatives derivatives) {
    size_t size = (size_t)ad->size;
    size_t *in = calloc(4 * size, sizeof *in);
    if (!in)
        return ad_out_of_memory();
    size_t *out = in + 2 * size;
    colld_type type = (from->count > 0 ? from : to)->pieces[0].type;
    void *source, *target;
    colld_status status = COLLD_ERR_INVALID;
    if (describe_in_place(from, derivatives, type, ad->size, &source, in, in + size) &&
        describe_in_place(to, derivatives, type, ad->size, &target, out, out + size))
        status = colld_alltoallv(colld_pouring(ad->group), source, in, in + size, target, out,
                                 out + size, type, NULL);
    free(in);
    return status;
}

static colld_status run_through_scratch(colld_ad *ad, const struct end *from, const struct end *to,
                                        enum mode mode, struct derivatives derivatives) {
    size_t gap = session_second_buffer(from->blocks.total);
    char *scratch = session_scratch(ad, gap + to->blocks.total);
    if (!scratch)
        return COLLD_ERR_RESOURCE;
    pack(from, mode, derivatives, scratch);
    colld_status status = exchange(ad, &from->blocks, scratch, &to->blocks, scratch + gap);
    if (status == COLLD_OK)
        unpack(to, mode, scratch + gap, derivatives);
    return status;
}

colld_status epoch_run(const struct epoch *epoch, colld_ad *ad, enum mode mode,
                       void *const *buffers, void *window) {
    const struct end *from = &epoch->ends[mode == MODE_TANGENT ? SIDE_IN : SIDE_OUT];
    const struct end *to = &epoch->ends[mode == MODE_TANGENT ? SIDE_OUT : SIDE_IN];
    struct derivatives derivatives = {buffers, window};
    bool pours = mode == MODE_REVERSE && is_worth_pouring(from, to);
    colld_status status = pours ? pour(ad, from, to, derivatives) : COLLD_ERR_INVALID;
    return status == COLLD_ERR_INVALID ? run_through_scratch(ad, from, to, mode, derivatives)
                                       : status;
}
