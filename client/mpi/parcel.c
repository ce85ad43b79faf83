#include "client/mpi/parcel.h"

#include "client/mpi/self.h"

#include <limits.h>
#include <stdlib.h>

enum direction { PACK, UNPACK };

struct parcel *parcel_create(int block_count, size_t bytes) {
    size_t header_bytes = sizeof(struct parcel) + (size_t)block_count * sizeof(struct block);
    struct parcel *parcel = malloc(header_bytes + bytes);
    if (parcel)
        *parcel =
            (struct parcel){.data = (char *)parcel + header_bytes, .block_count = block_count};
    return parcel;
}

void parcel_hold_types(struct parcel *parcel) {
    MPI_Datatype original = MPI_DATATYPE_NULL, held = MPI_DATATYPE_NULL;
    for (struct block *block = parcel->blocks; block < parcel->blocks + parcel->block_count;
         block++) {
        if (block->bytes > 0 && block->type != original) {
            original = block->type;
            /* Unlike MPI_Type_dup, this runs none of the program's attribute callbacks. */
            PMPI_Type_contiguous(1, original, &held);
            PMPI_Type_commit(&held);
        }
        block->type = held;
    }
    parcel->holds_types = true;
}

static void parcel_destroy(struct parcel *parcel) {
    MPI_Datatype freed = MPI_DATATYPE_NULL;
    for (int i = 0; parcel && parcel->holds_types && i < parcel->block_count; i++) {
        if (parcel->blocks[i].type != freed) {
            freed = parcel->blocks[i].type;
            PMPI_Type_free(&parcel->blocks[i].type);
        }
    }
    free(parcel);
}

static MPI_Datatype packed_type_create(size_t bytes) {
    enum { PIECE_BYTES = 1 << 30 };
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_PACKED}, whole;
    int counts[] = {(int)(bytes / PIECE_BYTES), (int)(bytes % PIECE_BYTES)};
    MPI_Aint offsets[] = {0, (MPI_Aint)(bytes - bytes % PIECE_BYTES)};
    PMPI_Type_contiguous(PIECE_BYTES, MPI_PACKED, &parts[0]);
    PMPI_Type_create_struct(2, counts, offsets, parts, &whole);
    PMPI_Type_commit(&whole);
    PMPI_Type_free(&parts[0]);
    return whole;
}

/* MPI_Pack counts bytes in an int, but a message to oneself can be of any size. */
static int convert_huge(const struct block *block, char *packed, enum direction direction) {
    MPI_Datatype whole = packed_type_create(block->bytes);
    int code = direction == PACK
                   ? self_copy(block->address, block->count, block->type, packed, 1, whole)
                   : self_copy(packed, 1, whole, block->address, block->count, block->type);
    PMPI_Type_free(&whole);
    return code;
}

static int convert(const struct block *block, char *packed, enum direction direction) {
    if (block->bytes == 0)
        return MPI_SUCCESS;
    if (block->bytes > INT_MAX)
        return convert_huge(block, packed, direction);
    int position = 0;
    if (direction == PACK)
        return PMPI_Pack(block->address, block->count, block->type, packed, (int)block->bytes,
                         &position, self_handle);
    return PMPI_Unpack(packed, (int)block->bytes, &position, block->address, block->count,
                       block->type, self_handle);
}

static int convert_blocks(const struct parcel *parcel, int which, enum direction direction) {
    int code = MPI_SUCCESS;
    char *packed = parcel->data;
    for (int i = 0; i < parcel->block_count && code == MPI_SUCCESS; i++) {
        if (which == ALL_BLOCKS || which == i)
            code = convert(&parcel->blocks[i], packed, direction);
        packed += parcel->blocks[i].bytes;
    }
    return code;
}

int parcel_pack(struct parcel *parcel, int block) {
    return convert_blocks(parcel, block, PACK);
}

int staging_finish(struct staging staging, int code) {
    if (code == MPI_SUCCESS && staging.out)
        code = convert_blocks(staging.out, ALL_BLOCKS, UNPACK);
    parcel_destroy(staging.in);
    parcel_destroy(staging.out);
    return code;
}
