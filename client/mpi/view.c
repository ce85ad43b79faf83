#include "client/mpi/view.h"

#include <sys/param.h>

/* Visits a buffer's blocks, measuring each datatype once for a run of blocks that share it. */
struct walk {
    const struct buffer *buffer;
    MPI_Datatype measured;
    struct layout layout;
};

/* What a first visit to all blocks finds. Empty blocks do not count. */
struct survey {
    bool dense;
    size_t bytes;
    uintptr_t start;
    uintptr_t end;
};

static bool is_varied(const struct buffer *buffer) {
    return buffer->shape >= VARIED_BLOCKS;
}

static struct block walk_to(struct walk *walk, int index) {
    const struct buffer *buffer = walk->buffer;
    struct block block = {
        .count = is_varied(buffer) ? buffer->counts[index] : buffer->count,
        .type = buffer->shape == TYPED_BLOCKS ? buffer->types[index] : buffer->type,
    };
    if (block.count <= 0 || block.type == MPI_DATATYPE_NULL)
        return block;
    if (block.type != walk->measured) {
        walk->measured = block.type;
        const struct predefined_type *known = types_find(block.type);
        walk->layout = known ? known->layout : types_measure(block.type);
    }
    MPI_Aint steps =
        is_varied(buffer) ? buffer->displacements[index] : (MPI_Aint)index * block.count;
    MPI_Aint offset = steps * (buffer->shape == TYPED_BLOCKS ? 1 : walk->layout.extent);
    /* In integers, because the base may be MPI_BOTTOM. */
    block.address = (char *)((uintptr_t)buffer->base + (uintptr_t)offset);
    block.bytes = (size_t)block.count * walk->layout.bytes;
    return block;
}

static int survey_blocks(struct walk *walk, int blocks, struct survey *survey) {
    *survey = (struct survey){.dense = true, .start = UINTPTR_MAX};
    for (int i = 0; i < blocks; i++) {
        struct block block = walk_to(walk, i);
        if (block.count < 0)
            return call_check_count(block.count);
        if (block.count > 0 && block.type == MPI_DATATYPE_NULL)
            return error_code(MPI_ERR_TYPE, "the datatype is MPI_DATATYPE_NULL");
        if (block.bytes == 0)
            continue;
        survey->dense &= walk->layout.dense;
        survey->bytes += block.bytes;
        survey->start = MIN(survey->start, (uintptr_t)block.address);
        survey->end = MAX(survey->end, (uintptr_t)block.address + block.bytes);
    }
    return MPI_SUCCESS;
}

/* Chooses between the program's memory and a parcel. Returns false for lack of memory. */
static bool choose_memory(struct view *view, const struct survey *survey, int blocks, bool copy) {
    if (survey->bytes == 0)
        return true;
    if (survey->dense && !copy) {
        view->data = (char *)survey->start;
        view->span = survey->end - survey->start;
        return true;
    }
    view->parcel = parcel_create(blocks, survey->bytes);
    if (!view->parcel)
        return false;
    view->data = view->parcel->data;
    view->span = survey->bytes;
    return true;
}

static void place_blocks(struct view *view, struct walk *walk, int blocks) {
    size_t packed_offset = 0;
    for (int i = 0; i < blocks; i++) {
        struct block block = walk_to(walk, i);
        if (view->parcel)
            view->parcel->blocks[i] = block;
        if (!view->counts) {
            view->bytes = block.bytes;
        } else if (block.bytes > 0) {
            view->counts[i] = block.bytes;
            view->offsets[i] =
                view->parcel ? packed_offset : (uintptr_t)block.address - (uintptr_t)view->data;
        }
        packed_offset += block.bytes;
    }
}

int view_build(struct view *view, const struct buffer *buffer, int ranks, bool copy) {
    *view = (struct view){0};
    if (is_varied(buffer) && (!buffer->counts || !buffer->displacements ||
                              (buffer->shape == TYPED_BLOCKS && !buffer->types)))
        return error_code(MPI_ERR_ARG, "an array of counts, displacements or datatypes is NULL");

    int blocks = buffer->shape == ONE_BLOCK ? 1 : ranks;
    struct walk walk = {.buffer = buffer, .measured = MPI_DATATYPE_NULL};
    struct survey survey;
    int code = survey_blocks(&walk, blocks, &survey);
    if (code != MPI_SUCCESS)
        return code;
    if (is_varied(buffer)) {
        view->counts = calloc((size_t)blocks, 2 * sizeof(size_t));
        if (!view->counts)
            return error_out_of_memory();
        view->offsets = view->counts + blocks;
    }
    if (!choose_memory(view, &survey, blocks, copy))
        return error_out_of_memory();
    place_blocks(view, &walk, blocks);
    return MPI_SUCCESS;
}
