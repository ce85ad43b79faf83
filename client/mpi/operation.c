#include "client/mpi/operation.h"

#include "client/mpi/block.h"
#include "client/mpi/errors.h"
#include "client/mpi/holds.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 1 << 20 };

/* The function expects its operands laid out as their type says. */
static int apply_spread(const struct operation *operation, const void *left, void *right,
                        size_t count) {
    struct block lower = {.count = count, .type = operation->type, .layout = operation->layout};
    struct block upper = lower;
    void *scratch[] = {block_move_to_scratch(&lower), block_move_to_scratch(&upper)};
    int code = scratch[0] && scratch[1] ? block_unpack(&lower, left) : error_out_of_memory();
    if (code == MPI_SUCCESS)
        code = block_unpack(&upper, right);
    if (code == MPI_SUCCESS)
        code = REAL(Reduce_local)((void *)lower.address, (void *)upper.address, (int)count,
                                  operation->type, operation->op);
    if (code == MPI_SUCCESS)
        code = block_pack(&upper, right);
    free(scratch[0]);
    free(scratch[1]);
    return code;
}

void operation_apply(const void *left, void *right, size_t count, void *context) {
    struct operation *operation = context;
    const struct layout *layout = &operation->layout;
    size_t most = BATCH_BYTES / MAX((size_t)labs(layout->extent), layout->bytes) + 1;
    for (size_t done = 0; done < count && operation->code == MPI_SUCCESS; done += most) {
        const char *lower = (const char *)left + done * layout->bytes;
        char *upper = (char *)right + done * layout->bytes;
        size_t batch = MIN(most, count - done);
        operation->code = layout->dense ? REAL(Reduce_local)(lower, upper, (int)batch,
                                                             operation->type, operation->op)
                                        : apply_spread(operation, lower, upper, batch);
    }
}

struct fold *fold_create(const struct operation *operation, size_t count, int most_blocks) {
    struct fold *fold =
        malloc(sizeof *fold + count * operation->layout.bytes * (size_t)most_blocks);
    if (!fold)
        return NULL;
    *fold = (struct fold){.operation = *operation, .count = count};
    hold_op(operation->op);
    hold_type(operation->type);
    return fold;
}

void fold_destroy(struct fold *fold) {
    if (!fold)
        return;
    drop_op(fold->operation.op);
    drop_type(fold->operation.type);
    free(fold);
}

int fold_finish(struct fold *fold) {
    size_t bytes = fold ? fold->count * fold->operation.layout.bytes : 0;
    if (bytes == 0 || fold->blocks == 0)
        return MPI_SUCCESS;
    fold->operation.code = MPI_SUCCESS;
    char *sum = (char *)fold->data;
    for (int i = 1; i < fold->blocks; i++, sum += bytes)
        operation_apply(sum, sum + bytes, fold->count, &fold->operation);
    memcpy(fold->result, sum, bytes);
    return fold->operation.code;
}
