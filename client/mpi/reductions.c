/* The collectives that reduce. All ranks give the same datatype and operation, so each can choose
 * the method alone. */
#include "client/mpi/call.h"
#include "client/mpi/view.h"

enum {
    LARGEST_OPERAND_BYTES = 64 << 10, /* That colld_op_create takes. */
    LARGEST_ROW_BYTES = 512 << 10,    /* One operand for each rank of a reduce-scatter. */
    /* Past both of these, a fold would be much slower than MPI's own reduction. */
    FOLD_BYTES = 1 << 20,
    FOLD_INPUTS = 8,
    /* Between nodes, each step of a callback is a trip from the daemon to a rank and back. Up to
     * here, bringing a rank all its operands at once is faster. */
    QUICK_FOLD_BYTES = 4 << 10,
};

struct reduction {
    const void *in;
    void *out;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Op op;
    int root;
    struct numbers counts; /* In place of `count`, for REDUCE_SCATTER. */
};

/* How many elements there are. */
struct shares {
    size_t input;
    size_t output;  /* If this rank has one. */
    size_t largest; /* Of any rank's output. */
    size_t *each;   /* Only for REDUCE_SCATTER. */
};

/* A call in colld's terms. Its counts are `scale` times MPI's. */
struct translation {
    const void *in;
    void *out;
    colld_type type;
    colld_op op;
    size_t scale;
    struct staging staging;
};

SPECIALISED bool is_scattered(const struct call *call) {
    return call->collective == REDUCE_SCATTER || call->collective == REDUCE_SCATTER_BLOCK;
}

/* MPI lets any other rank give any pointer for it. */
SPECIALISED bool has_output(const struct call *call, const struct reduction *reduction) {
    int rank = call->communicator->rank;
    return call->collective == REDUCE ? rank == reduction->root
                                      : call->collective != EXSCAN || rank > 0;
}

static int count_unequal_shares(struct shares *shares, struct numbers counts, int rank, int ranks) {
    if (!counts.values)
        return error_code(MPI_ERR_COUNT, "the array of counts is NULL");
    shares->each = malloc((size_t)ranks * sizeof(size_t));
    if (!shares->each)
        return error_out_of_memory();
    int code = MPI_SUCCESS;
    for (int i = 0; i < ranks && code == MPI_SUCCESS; i++) {
        code = error_check_count(numbers_at(counts, i));
        shares->each[i] = (size_t)numbers_at(counts, i);
        shares->input += shares->each[i];
        shares->largest = MAX(shares->largest, shares->each[i]);
    }
    shares->output = (size_t)numbers_at(counts, rank);
    return code;
}

SPECIALISED int count_shares(struct shares *shares, const struct call *call,
                             const struct reduction *reduction) {
    int rank = call->communicator->rank, ranks = call->communicator->size;
    if (call->collective == REDUCE_SCATTER)
        return count_unequal_shares(shares, reduction->counts, rank, ranks);
    shares->output = shares->largest = (size_t)reduction->count;
    shares->input = shares->output * (is_scattered(call) ? (size_t)ranks : 1);
    return error_check_count(reduction->count);
}

SPECIALISED int check_arguments(const struct call *call, const struct reduction *reduction) {
    int code = call->collective == REDUCE ? call_check_root(call, reduction->root) : MPI_SUCCESS;
    bool is_only_input = call->collective == REDUCE && !has_output(call, reduction);
    if (code == MPI_SUCCESS && (is_only_input ? reduction->in : reduction->out) == MPI_IN_PLACE)
        return error_refuse_in_place();
    return code;
}

/* Swaps the program's buffers for packed ones in host memory, where they are not that already. Each
 * of MPI's elements is `per_element` of `type`. A call in place stays so, because a table may need
 * all ranks to agree on that, and others may have nothing to swap. */
static int stage(struct translation *t, struct shares shares, bool with_output, MPI_Datatype type,
                 size_t per_element) {
    struct buffer in = {ONE_BLOCK, t->in, (MPI_Count)(shares.input * per_element), .type = type};
    struct buffer out = {ONE_BLOCK, t->out, (MPI_Count)(shares.output * per_element), .type = type};
    struct view in_view = {0}, out_view = {0};
    bool in_place = with_output && t->in == t->out && shares.input == shares.output;
    int code = view_open_input(in_place ? &out_view : &in_view, &in, 1, NULL);
    if (code == MPI_SUCCESS && with_output && !in_place)
        code = view_open(&out_view, &out, 1, NULL);
    t->in = in_place ? out_view.data : in_view.data;
    t->out = out_view.data;
    t->staging = (struct staging){in_view.parcel, out_view.parcel, NULL};
    return code;
}

SPECIALISED colld_status start(const struct call *call, const struct translation *t,
                               struct shares shares, int root, colld_request **inner) {
    colld_group *group = call_target(call);
    size_t count = shares.output * t->scale;
    switch (call->collective) {
    case REDUCE:
        return colld_reduce(group, t->in, t->out, count, t->type, t->op, root, inner);
    case ALLREDUCE:
        return colld_allreduce(group, t->in, t->out, count, t->type, t->op, inner);
    case REDUCE_SCATTER:
        for (int i = 0; t->scale > 1 && i < call->communicator->size; i++)
            shares.each[i] *= t->scale;
        return colld_reduce_scatter(group, t->in, t->out, shares.each, t->type, t->op, inner);
    case REDUCE_SCATTER_BLOCK:
        return colld_reduce_scatter_block(group, t->in, t->out, count, t->type, t->op, inner);
    case SCAN:
        return colld_scan(group, t->in, t->out, count, t->type, t->op, inner);
    default: /* colld wants an output on rank 0 too, and leaves it alone. */
        return colld_exscan(group, t->in, call->communicator->rank > 0 ? t->out : (void *)t->in,
                            count, t->type, t->op, inner);
    }
}

/* The three methods. Each concludes the call. */

SPECIALISED int reduce_by_kernel(const struct call *call, const struct reduction *reduction,
                                 struct shares shares, const struct datatype *type,
                                 const struct predefined_op *op) {
    struct translation t = {reduction->in, reduction->out, type->kernel,
                            type->kind == FORTRAN_LOGICAL ? op->op_on_fortran_logicals : op->op,
                            .scale = 1};
    int code = MPI_SUCCESS;
    if (gpu_is_possible) { /* As bytes, because kernels expect pairs with their padding. */
        struct translation staged = t;
        code = stage(&staged, shares, has_output(call, reduction), MPI_BYTE,
                     (size_t)type->layout.extent);
        t = staged;
    }
    if (code == MPI_SUCCESS)
        code = call_fill(call, t.staging);
    colld_request *inner = NULL;
    colld_status status = COLLD_OK;
    if (code == MPI_SUCCESS)
        status = start(call, &t, shares, reduction->root, call->form == BLOCKING ? NULL : &inner);
    return call_conclude(call, code, status, inner, t.staging);
}

/* Only for a blocking call, during which no thread of colld's own applies the operation. */
static int reduce_by_callback(struct call call, const struct reduction *reduction,
                              struct shares shares, struct operation operation) {
    struct translation t = {reduction->in, reduction->out, COLLD_BYTE,
                            .scale = operation.layout.bytes};
    int commutative = false;
    int code = REAL(Op_commutative)(operation.op, &commutative);
    if (code == MPI_SUCCESS)
        code = stage(&t, shares, has_output(&call, reduction), operation.type, 1);
    if (code == MPI_SUCCESS)
        code = staging_fill(t.staging);
    if (code == MPI_SUCCESS)
        code = error_from_status(
            colld_op_create(operation_apply, &operation, t.scale, commutative, &t.op));
    if (code != MPI_SUCCESS)
        return call_conclude(&call, code, COLLD_OK, NULL, t.staging);
    colld_status status = start(&call, &t, shares, reduction->root, NULL);
    colld_op_free(t.op);
    return call_conclude(&call, operation.code, status, NULL, t.staging);
}

static colld_status start_unequal_exchange(const struct call *call, const struct translation *t,
                                           struct shares shares, colld_request **inner) {
    size_t ranks = (size_t)call->communicator->size, own = shares.output * t->scale;
    size_t *counts = record_create(4 * ranks * sizeof(size_t)), *offsets = counts + ranks;
    size_t *own_counts = offsets + ranks, *own_offsets = own_counts + ranks;
    for (size_t i = 0, offset = 0; i < ranks; offset += counts[i++]) {
        counts[i] = shares.each[i] * t->scale;
        offsets[i] = offset;
        own_counts[i] = own;
        own_offsets[i] = i * own;
    }
    colld_status status =
        colld_alltoallv(call_target(call), t->in, counts, offsets, t->staging.fold->data,
                        own_counts, own_offsets, COLLD_BYTE, inner);
    free(counts);
    return status;
}

/* Brings each rank the operands of its output. */
static colld_status start_exchange(const struct call *call, const struct translation *t,
                                   struct shares shares, int root, colld_request **inner) {
    colld_group *group = call_target(call);
    void *operands = t->staging.fold->data;
    size_t bytes = shares.output * t->scale;
    switch (call->collective) {
    case REDUCE:
        return colld_gather(group, t->in, operands, bytes, COLLD_BYTE, root, inner);
    case REDUCE_SCATTER:
        return start_unequal_exchange(call, t, shares, inner);
    case REDUCE_SCATTER_BLOCK:
        return colld_alltoall(group, t->in, operands, bytes, COLLD_BYTE, inner);
    default:
        return colld_allgather(group, t->in, operands, bytes, COLLD_BYTE, inner);
    }
}

static int reduce_by_fold(struct call call, const struct reduction *reduction, struct shares shares,
                          struct operation operation) {
    struct translation t = {reduction->in, reduction->out, .scale = operation.layout.bytes};
    bool with_output = has_output(&call, reduction);
    int code = stage(&t, shares, with_output, operation.type, 1);
    int blocks = with_output || call.collective == EXSCAN ? call.communicator->size : 0;
    struct fold *fold = t.staging.fold = fold_create(&operation, shares.output, blocks);
    if (code == MPI_SUCCESS)
        code = fold ? call_fill(&call, t.staging) : error_out_of_memory();
    colld_request *inner = NULL;
    colld_status status = COLLD_OK;
    if (fold && code == MPI_SUCCESS) {
        bool is_scan = call.collective == SCAN || call.collective == EXSCAN;
        fold->blocks = is_scan ? call.communicator->rank + (call.collective == SCAN) : blocks;
        fold->result = t.out;
        status = start_exchange(&call, &t, shares, reduction->root,
                                call.form == BLOCKING ? NULL : &inner);
    }
    return call_conclude(&call, code, status, inner, t.staging);
}

static bool fits_callback(const struct call *call, size_t bytes) {
    return bytes > 0 && bytes <= LARGEST_OPERAND_BYTES &&
           (!is_scattered(call) || bytes * (size_t)call->communicator->size <= LARGEST_ROW_BYTES);
}

static int reduce_without_kernel(struct call call, struct reduction reduction, struct shares shares,
                                 const struct layout *layout) {
    bool folds = call.form != BLOCKING || !fits_callback(&call, layout->bytes);
    size_t gathered = shares.largest * (size_t)call.communicator->size;
    if (folds && gathered > FOLD_INPUTS * shares.input && gathered * layout->bytes > FOLD_BYTES)
        return call_fall_back(&call, TOO_LARGE_TO_FOLD);
    int code = call_find_group(&call, shares.input * layout->bytes);
    if (code != MPI_SUCCESS)
        return code;
    folds |= gathered * layout->bytes <= QUICK_FOLD_BYTES && colld_node_count(call.group) > 1;
    struct operation operation = {reduction.op, reduction.type, *layout, MPI_SUCCESS};
    return (folds ? reduce_by_fold : reduce_by_callback)(call, &reduction, shares, operation);
}

SPECIALISED int choose_method(struct call *call, const struct reduction *reduction,
                              struct shares shares) {
    const struct datatype *type = types_find(reduction->type);
    const struct predefined_op *op = types_find_op(reduction->op);
    if (!type || (op && !(op->kinds & type->kind)))
        return call_fall_back(call, FOREIGN_PAIR);
    if (!op || !type->kernel)
        return reduce_without_kernel(*call, *reduction, shares, &type->layout);
    int code = call_find_group(call, shares.input * type->layout.bytes);
    return code == MPI_SUCCESS ? reduce_by_kernel(call, reduction, shares, type, op) : code;
}

SPECIALISED int reduce(struct call call, struct reduction reduction) {
    int code = call_find_communicator(&call);
    if (code != MPI_SUCCESS)
        return code;
    struct shares shares = {0};
    code = check_arguments(&call, &reduction);
    if (code == MPI_SUCCESS)
        code = count_shares(&shares, &call, &reduction);
    if (reduction.in == MPI_IN_PLACE)
        reduction.in = reduction.out;
    code = code == MPI_SUCCESS ? choose_method(&call, &reduction, shares)
                               : error_raise(call.comm, code);
    if (shares.each) /* Unlike a bare free, this vanishes from the other collectives. */
        free(shares.each);
    return code;
}

__attribute__((noinline)) static int reduce_generally(struct call call,
                                                      struct reduction reduction) {
    return reduce(call, reduction);
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `Count` is a type.
#define ROOTLESS(DEFINE, Count, Name, name, collective)                                            \
    DEFINE(Name, name,                                                                             \
        (const void *in, void *out, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),     \
        (in, out, count, type, op, comm),                                                          \
        reduce, collective, ((struct reduction){in, out, count, type, op, 0, {0}}))

#define REDUCTIONS(DEFINE, Count, Offset)                                                          \
    ROOTLESS(DEFINE, Count, Allreduce, allreduce, ALLREDUCE)                                       \
    ROOTLESS(DEFINE, Count, Reduce_scatter_block, reduce_scatter_block, REDUCE_SCATTER_BLOCK)      \
    ROOTLESS(DEFINE, Count, Scan, scan, SCAN)                                                      \
    ROOTLESS(DEFINE, Count, Exscan, exscan, EXSCAN)                                                \
    DEFINE(Reduce, reduce,                                                                         \
        (const void *in, void *out, Count count, MPI_Datatype type, MPI_Op op, int root,           \
         MPI_Comm comm),                                                                           \
        (in, out, count, type, op, root, comm),                                                    \
        reduce, REDUCE, ((struct reduction){in, out, count, type, op, root, {0}}))                 \
    DEFINE(Reduce_scatter, reduce_scatter,                                                         \
        (const void *in, void *out, const Count counts[], MPI_Datatype type, MPI_Op op,            \
         MPI_Comm comm),                                                                           \
        (in, out, counts, type, op, comm),                                                         \
        reduce, REDUCE_SCATTER, ((struct reduction){in, out, 0, type, op, 0, NUMBERS(counts)}))
// NOLINTEND(bugprone-macro-parentheses)

IN_BOTH_WIDTHS(REDUCTIONS)
// clang-format on
