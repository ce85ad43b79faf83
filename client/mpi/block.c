#include "client/mpi/block.h"

#include "client/mpi/errors.h"
#include "client/mpi/self.h"

#include <stdlib.h>
#include <string.h>

enum direction { PACK, UNPACK };

enum { SCRATCH_ALIGNMENT = 64, PIECE = 1 << 30 };

/* The memory from a block's lowest byte to its highest. */
struct region {
    char *start;
    size_t bytes;
};

static struct region region_of(const struct block *block) {
    MPI_Aint to_last = (MPI_Aint)(block->count - 1) * block->layout.extent;
    return (struct region){
        (char *)(block->address + (uintptr_t)(block->layout.first + MIN(to_last, 0))),
        block->layout.span + (size_t)labs(to_last)};
}

/* A user's operation may copy whole structures, so the scratch has their padding too. */
void *block_move_to_scratch(struct block *block) {
    block->address = 0;
    block->gpu = NULL;
    const struct layout *layout = &block->layout;
    MPI_Aint lead = layout->first - layout->lower_bound;
    size_t before = (size_t)MAX(lead, 0);
    size_t after = (size_t)MAX(layout->extent - lead - (MPI_Aint)layout->span, 0);
    struct region region = region_of(block);
    void *scratch = calloc(1, before + region.bytes + after + SCRATCH_ALIGNMENT);
    uintptr_t lowest = (uintptr_t)scratch + before - (uintptr_t)region.start;
    block->address = lowest + -lowest % SCRATCH_ALIGNMENT;
    return scratch;
}

/* A type for any number of elements. */
static MPI_Datatype array_type_create(size_t count, MPI_Datatype element, MPI_Aint extent) {
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, element}, whole;
    int counts[] = {(int)(count / PIECE), (int)(count % PIECE)};
    MPI_Aint offsets[] = {0, (MPI_Aint)(count - count % PIECE) * extent};
    REAL(Type_contiguous)(counts[0] > 0 ? PIECE : 0, element, &parts[0]);
    REAL(Type_create_struct)(2, counts, offsets, parts, &whole);
    REAL(Type_commit)(&whole);
    REAL(Type_free)(&parts[0]);
    return whole;
}

/* MPI_Pack counts in an int, and MPICH's refuses MPI_BOTTOM. A message has neither limit. */
static int convert_by_message(const struct block *block, void *packed, enum direction direction) {
    void *address = (void *)block->address;
    MPI_Datatype spread = array_type_create(block->count, block->type, block->layout.extent);
    MPI_Datatype tight = array_type_create(block_packed_bytes(block), MPI_PACKED, 1);
    int code = direction == PACK ? self_copy(address, spread, packed, tight)
                                 : self_copy(packed, tight, address, spread);
    REAL(Type_free)(&spread);
    REAL(Type_free)(&tight);
    return code;
}

static int convert_on_host(const struct block *block, void *packed, enum direction direction) {
    void *address = (void *)block->address;
    size_t bytes = block_packed_bytes(block);
    if (block->layout.dense && address) {
        memcpy(direction == PACK ? packed : address, direction == PACK ? address : packed, bytes);
        return MPI_SUCCESS;
    }
    if (bytes > INT_MAX || !address)
        return convert_by_message(block, packed, direction);
    int count = (int)block->count, position = 0;
    if (direction == PACK)
        return REAL(Pack)(address, count, block->type, packed, (int)bytes, &position, self_handle);
    return REAL(Unpack)(packed, (int)bytes, &position, address, count, block->type, self_handle);
}

int block_pack(const struct block *block, void *packed) {
    if (!block->gpu)
        return convert_on_host(block, packed, PACK);
    struct region region = region_of(block);
    if (block->layout.dense)
        return gpu_read(block->gpu, packed, region.start, region.bytes);

    struct block copy = *block;
    void *scratch = block_move_to_scratch(&copy);
    int code = scratch ? gpu_read(block->gpu, region_of(&copy).start, region.start, region.bytes)
                       : error_out_of_memory();
    if (code == MPI_SUCCESS)
        code = convert_on_host(&copy, packed, PACK);
    free(scratch);
    return code;
}

/* Sets every byte of the elements, and none of the gaps. */
static int mark_elements(const struct block *block) {
    size_t bytes = block_packed_bytes(block);
    void *ones = malloc(bytes);
    int code =
        ones ? convert_on_host(block, memset(ones, 1, bytes), UNPACK) : error_out_of_memory();
    free(ones);
    return code;
}

/* The offset of the first of these bytes that is `mark`, or their number. */
static size_t find_mark(const char *marks, size_t bytes, char mark) {
    const char *found = memchr(marks, mark, bytes);
    return found ? (size_t)(found - marks) : bytes;
}

/* As many marked rows as there are at this pitch, given that the first is. */
static struct rows extend_row(const char *marks, size_t room, size_t bytes, size_t pitch) {
    struct rows rows = {bytes, 1, pitch};
    while (pitch >= bytes && pitch <= INT_MAX && rows.count * pitch + bytes <= room &&
           find_mark(marks + rows.count * pitch, bytes, 0) == bytes)
        rows.count++;
    return rows;
}

/* A piece most likely recurs in the next element, or at the distance of the next piece. */
static struct rows take_rows(char *marks, size_t room, size_t extent) {
    size_t bytes = find_mark(marks, room, 0);
    size_t to_next = bytes + find_mark(marks + bytes, room - bytes, 1);
    struct rows near = extend_row(marks, room, bytes, to_next);
    struct rows far = extend_row(marks, room, bytes, extent);
    struct rows rows = far.count > near.count ? far : near;
    for (size_t row = 0; row < rows.count; row++)
        memset(marks + row * rows.pitch, 0, bytes);
    return rows;
}

/* A kernel or a receive may be writing to the gaps. Each copy costs microseconds, so the pieces go
 * in rows. */
static int write_marked(const struct block *block, const char *values, char *marks) {
    struct region region = region_of(block);
    int code = MPI_SUCCESS;
    for (size_t start = 0; code == MPI_SUCCESS;) {
        start += find_mark(marks + start, region.bytes - start, 1);
        if (start == region.bytes)
            break;
        struct rows rows =
            take_rows(marks + start, region.bytes - start, (size_t)labs(block->layout.extent));
        code = gpu_write(block->gpu, region.start + start, values + start, rows);
    }
    return code;
}

int block_unpack(const struct block *block, const void *packed) {
    if (!block->gpu)
        return convert_on_host(block, (void *)packed, UNPACK);
    if (block->layout.dense)
        return gpu_write(block->gpu, (void *)block->address, packed,
                         (struct rows){block_packed_bytes(block), .count = 1});

    struct block values = *block, marks = *block;
    void *scratch[] = {block_move_to_scratch(&values), block_move_to_scratch(&marks)};
    int code = scratch[0] && scratch[1] ? mark_elements(&marks) : error_out_of_memory();
    if (code == MPI_SUCCESS)
        code = convert_on_host(&values, (void *)packed, UNPACK);
    if (code == MPI_SUCCESS)
        code = write_marked(block, region_of(&values).start, region_of(&marks).start);
    free(scratch[0]);
    free(scratch[1]);
    return code;
}
