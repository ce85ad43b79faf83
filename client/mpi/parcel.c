#include "client/mpi/parcel.h"

#include "client/mpi/holds.h"

#include <stdlib.h>

struct parcel *parcel_create(int most_blocks, size_t bytes) {
    size_t header_bytes = roundup(
        sizeof(struct parcel) + (size_t)most_blocks * sizeof(struct block), _Alignof(max_align_t));
    struct parcel *parcel = malloc(header_bytes + bytes);
    if (parcel)
        *parcel = (struct parcel){.data = (char *)parcel + header_bytes};
    return parcel;
}

void parcel_destroy(struct parcel *parcel) {
    for (int i = 0; parcel && parcel->holds_types && i < parcel->block_count; i++)
        drop_type(parcel->blocks[i].type);
    free(parcel);
}

static bool continues(const struct block *last, const struct block *next) {
    return next->type == last->type && next->gpu == last->gpu &&
           next->address == last->address + last->count * (uintptr_t)last->layout.extent;
}

void parcel_add(struct parcel *parcel, const struct block *block) {
    if (parcel->block_count > 0 && continues(&parcel->blocks[parcel->block_count - 1], block))
        parcel->blocks[parcel->block_count - 1].count += block->count;
    else
        parcel->blocks[parcel->block_count++] = *block;
}

static int convert(const struct parcel *parcel, bool packs) {
    int code = MPI_SUCCESS;
    char *packed = parcel->data;
    for (int i = 0; i < parcel->block_count && code == MPI_SUCCESS; i++) {
        const struct block *block = &parcel->blocks[i];
        code = packs ? block_pack(block, packed) : block_unpack(block, packed);
        packed += block_packed_bytes(block);
    }
    return code;
}

int parcel_pack(const struct parcel *parcel) {
    return parcel && parcel->is_input ? convert(parcel, true) : MPI_SUCCESS;
}

int parcel_unpack(const struct parcel *parcel) {
    return parcel ? convert(parcel, false) : MPI_SUCCESS;
}

void parcel_hold_types(struct parcel *parcel) {
    if (!parcel)
        return;
    for (int i = 0; i < parcel->block_count; i++)
        hold_type(parcel->blocks[i].type);
    parcel->holds_types = true;
}
