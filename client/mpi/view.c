#include "client/mpi/view.h"

#include "client/mpi/errors.h"

/* Visits a buffer's blocks. */
struct walk {
    const struct buffer *buffer;
    struct block block; /* The one visited. Its count is 0 if it is empty. */
    bool knows_type;
};

/* What a first visit to all blocks finds. Empty blocks do not count. */
struct survey {
    bool usable; /* All are dense, and in host memory. */
    size_t bytes;
    uintptr_t start;
    uintptr_t end;
};

static bool is_varied(const struct buffer *buffer) {
    return buffer->shape >= VARIED_BLOCKS;
}

SPECIALISED int walk_to(struct walk *walk, int index) {
    const struct buffer *buffer = walk->buffer;
    struct block *block = &walk->block;
    int64_t count = is_varied(buffer) ? numbers_at(buffer->counts, index) : buffer->count;
    block->count = 0;
    if (count <= 0)
        return error_check_count(count);

    bool is_typed = buffer->shape == TYPED_BLOCKS, is_new = is_typed || !walk->knows_type;
    if (is_new) {
        block->type = is_typed ? buffer->types[index] : buffer->type;
        const struct datatype *type = types_find(block->type);
        if (!type)
            return error_code(MPI_ERR_TYPE, "the datatype is MPI_DATATYPE_NULL");
        block->layout = type->layout;
        walk->knows_type = true;
    }
    int64_t steps = is_varied(buffer) ? numbers_at(buffer->displacements, index) : index * count;
    block->address =
        (uintptr_t)buffer->base + (uintptr_t)(steps * (is_typed ? 1 : block->layout.extent));
    block->count = block->layout.bytes > 0 ? (size_t)count : 0;
    if (is_new && gpu_is_possible)
        block->gpu = gpu_holding((void *)(block->address + (uintptr_t)block->layout.first));
    return MPI_SUCCESS;
}

/* Also gives the view each block's size, and in place of its offset, its address. */
static int survey_blocks(struct view *view, const struct buffer *buffer, int blocks,
                         struct survey *survey) {
    *survey = (struct survey){.usable = true, .start = UINTPTR_MAX};
    struct walk walk = {.buffer = buffer};
    for (int i = 0; i < blocks; i++) {
        int code = walk_to(&walk, i);
        if (code != MPI_SUCCESS)
            return code;
        size_t bytes = block_packed_bytes(&walk.block);
        *(view->counts ? &view->counts[i] : &view->bytes) = bytes;
        if (view->counts)
            view->offsets[i] = walk.block.address;
        if (bytes == 0)
            continue;
        survey->usable &= walk.block.layout.dense && !walk.block.gpu;
        survey->bytes += bytes;
        survey->start = MIN(survey->start, walk.block.address);
        survey->end = MAX(survey->end, walk.block.address + bytes);
    }
    return MPI_SUCCESS;
}

static void use_directly(struct view *view, const struct survey *survey, int blocks) {
    if (survey->bytes > 0) {
        view->data = (char *)survey->start;
        view->span = survey->end - survey->start;
    }
    for (int i = 0; view->counts && i < blocks; i++)
        view->offsets[i] = view->counts[i] > 0 ? view->offsets[i] - survey->start : 0;
}

static int use_parcel(struct view *view, const struct buffer *buffer, int blocks, size_t bytes) {
    view->parcel = parcel_create(is_varied(buffer) ? blocks : 1, bytes);
    if (!view->parcel)
        return error_out_of_memory();
    view->data = view->parcel->data;
    struct walk walk = {.buffer = buffer};
    for (int i = 0; i < blocks; i++) {
        walk_to(&walk, i);
        if (view->counts)
            view->offsets[i] = view->span;
        if (walk.block.count > 0)
            parcel_add(view->parcel, &walk.block);
        view->span += block_packed_bytes(&walk.block);
    }
    return MPI_SUCCESS;
}

int view_build(struct view *view, const struct buffer *buffer, int ranks, bool copy) {
    *view = (struct view){0};
    if (buffer->base == MPI_IN_PLACE)
        return error_refuse_in_place();
    int blocks = buffer->shape == ONE_BLOCK ? 1 : ranks;
    if (is_varied(buffer)) {
        if (!buffer->counts.values || !buffer->displacements.values ||
            (buffer->shape == TYPED_BLOCKS && !buffer->types))
            return error_code(MPI_ERR_ARG,
                              "an array of counts, displacements or datatypes is NULL");
        view->counts = malloc((size_t)blocks * 2 * sizeof(size_t));
        if (!view->counts)
            return error_out_of_memory();
        view->offsets = view->counts + blocks;
        view->owns_arrays = true;
    }
    struct survey survey;
    int code = survey_blocks(view, buffer, blocks, &survey);
    if (code != MPI_SUCCESS)
        return code;
    if (survey.bytes > 0 && (copy || !survey.usable))
        return use_parcel(view, buffer, blocks, survey.bytes);
    use_directly(view, &survey, blocks);
    return MPI_SUCCESS;
}
