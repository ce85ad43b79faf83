#include "client/order.h"

#include "client/last_error.h"
#include "client/overlap.h"
#include "client/user_op.h"

#include <stdlib.h>

/* In a direct reduction each member reads all inputs, which pays only up to this total. */
#define DIRECT_FOLD_BYTES (64 * KIB)

static const char *const side_names[SIDES] = {"input", "output"};

/* An order in the making. */
struct draft {
    struct order *order;
    const struct arguments *arguments;
    const struct collective_info *info;
    struct signature signature;
    struct user_op user_op;
    uint32_t rank;
    uint32_t ranks;
    bool in_place;
    struct error *error;
};

static colld_status check_type(colld_type type, struct error *error) {
    if (type_bytes(type) == 0)
        return error_set(error, COLLD_ERR_INVALID, "type %d is unknown; use a colld_type", type);
    return COLLD_OK;
}

static colld_status to_bytes(size_t count, size_t unit, uint64_t *bytes, struct error *error) {
    if (__builtin_mul_overflow(count, unit, bytes) || *bytes > MAX_BUFFER_BYTES)
        return error_set(
            error, COLLD_ERR_INVALID,
            "a count or displacement of %zu overflows the limit of 64 TiB for a buffer", count);
    return COLLD_OK;
}

colld_status order_measure(const void *data, size_t count, colld_type type, uint64_t *bytes,
                           struct error *error) {
    if (check_type(type, error) != COLLD_OK ||
        to_bytes(count, type_bytes(type), bytes, error) != COLLD_OK)
        return error->status;
    if (!data && *bytes > 0)
        return error_set(error, COLLD_ERR_INVALID, "the buffer is NULL, but must hold %zu bytes",
                         (size_t)*bytes);
    return COLLD_OK;
}

static colld_status describe_operation(struct draft *draft) {
    const struct arguments *arguments = draft->arguments;
    struct signature *signature = &draft->signature;
    signature->type = (uint8_t)arguments->type;
    signature->element_bytes = (uint32_t)type_bytes(arguments->type);
    if (arguments->op > 0 && arguments->op < OP_USER) {
        signature->op = (uint8_t)arguments->op;
        return COLLD_OK;
    }
    if (!user_op_get(arguments->op, &draft->user_op))
        return error_set(draft->error, COLLD_ERR_INVALID,
                         "operation %d is unknown; use a constant such as COLLD_SUM, or a value "
                         "from colld_op_create",
                         arguments->op);
    signature->op = OP_USER;
    signature->ordered = !draft->user_op.commutative;
    if (draft->user_op.operand_bytes > 0)
        signature->element_bytes = (uint32_t)draft->user_op.operand_bytes;
    return COLLD_OK;
}

static colld_status read_block(const struct draft *draft, const struct buffer_arguments *buffer,
                               uint32_t index, struct span *block) {
    colld_type type = buffer->types ? buffer->types[index] : draft->arguments->type;
    if (buffer->counts[index] == 0) {
        *block = (struct span){0};
        return COLLD_OK;
    }
    if (check_type(type, draft->error) != COLLD_OK ||
        to_bytes(buffer->counts[index], type_bytes(type), &block->bytes, draft->error) != COLLD_OK)
        return draft->error->status;
    if (!buffer->displacements)
        return COLLD_OK;
    return to_bytes(buffer->displacements[index], buffer->types ? 1 : type_bytes(type),
                    &block->offset, draft->error);
}

static const char *missing_array(const struct draft *draft, const struct buffer_arguments *buffer) {
    if (!buffer->counts)
        return "counts";
    if (!buffer->displacements && !draft->info->reduces)
        return "displacements";
    return !buffer->types && draft->arguments->collective == COLL_ALLTOALLW ? "types" : NULL;
}

/* Blocks with no displacements lie back to back. */
static colld_status read_blocks(struct draft *draft, enum side side) {
    struct order *order = draft->order;
    bool copies_output = draft->in_place && draft->info->sides[SIDE_OUT].per_rank;
    const struct buffer_arguments *buffer =
        &draft->arguments->sides[copies_output ? SIDE_OUT : side];
    if (missing_array(draft, buffer))
        return error_set(draft->error, COLLD_ERR_INVALID, "the %s's array of %s is NULL",
                         side_names[side], missing_array(draft, buffer));
    order->blocks[side] = malloc(draft->ranks * sizeof(struct span));
    if (!order->blocks[side])
        return error_out_of_memory(draft->error);

    for (uint32_t index = 0; index < draft->ranks; index++) {
        struct span *block = &order->blocks[side][index];
        block->offset = order->bytes[side];
        if (read_block(draft, buffer, index, block) != COLLD_OK ||
            to_bytes(MAX(order->bytes[side], block->offset + block->bytes), 1, &order->bytes[side],
                     draft->error) != COLLD_OK)
            return draft->error->status;
    }
    return COLLD_OK;
}

/* This rank's block in the buffer that has one for each rank. */
static struct span own_block(const struct draft *draft, enum side side) {
    const struct order *order = draft->order;
    if (order->blocks[side])
        return order->blocks[side][draft->rank];
    uint64_t bytes = order->bytes[side] / draft->ranks;
    return (struct span){draft->rank * bytes, bytes};
}

static colld_status check_whole_operands(const struct draft *draft, uint64_t bytes) {
    if (draft->user_op.operand_bytes > 0 && bytes % draft->user_op.operand_bytes != 0)
        return error_set(draft->error, COLLD_ERR_INVALID,
                         "a block of %zu bytes is not a whole number of operands of %zu bytes",
                         (size_t)bytes, draft->user_op.operand_bytes);
    return COLLD_OK;
}

static colld_status measure_equal(struct draft *draft) {
    uint64_t block;
    if (to_bytes(draft->arguments->sides[SIDE_IN].count, type_bytes(draft->arguments->type), &block,
                 draft->error) != COLLD_OK ||
        check_whole_operands(draft, block) != COLLD_OK)
        return draft->error->status;
    draft->signature.count = block / draft->signature.element_bytes;
    for (enum side side = 0; side < SIDES; side++)
        if (draft->order->holds[side]) /* recipe_init refuses a product that overflows. */
            draft->order->bytes[side] =
                block * (draft->info->sides[side].per_rank ? draft->ranks : 1);
    return COLLD_OK;
}

/* Sizes that all ranks know go into the signature, so that a disagreement shows. */
static colld_status sign_sizes(struct draft *draft, const struct span *blocks) {
    uint64_t hash = 0;
    uint64_t largest = 0;
    for (uint32_t index = 0; index < draft->ranks; index++) {
        if (check_whole_operands(draft, blocks[index].bytes) != COLLD_OK)
            return draft->error->status;
        hash = hash_step(hash, blocks[index].bytes);
        largest = MAX(largest, blocks[index].bytes);
    }
    draft->signature.count = largest / draft->signature.element_bytes;
    draft->signature.sizes_hash = (uint32_t)hash;
    return COLLD_OK;
}

static colld_status measure_unequal(struct draft *draft) {
    struct order *order = draft->order;
    for (enum side side = 0; side < SIDES; side++)
        if (order->holds[side] && draft->info->sides[side].per_rank &&
            read_blocks(draft, side) != COLLD_OK)
            return draft->error->status;
    if (draft->info->family == FAMILY_ALLTOALL)
        return COLLD_OK;

    enum side many = draft->info->sides[SIDE_IN].per_rank ? SIDE_IN : SIDE_OUT;
    enum side single = many == SIDE_IN ? SIDE_OUT : SIDE_IN;
    if (draft->info->sizes == SIZES_PRIVATE && !draft->in_place)
        return to_bytes(draft->arguments->sides[single].count, type_bytes(draft->arguments->type),
                        &order->bytes[single], draft->error);
    order->bytes[single] = own_block(draft, many).bytes;
    return draft->info->sizes == SIZES_KNOWN ? sign_sizes(draft, order->blocks[many]) : COLLD_OK;
}

/* The output replaces the first block slice by slice, which is safe only as far as that reaches. */
static colld_status divert_long_output(struct draft *draft) {
    struct order *order = draft->order;
    if (!order->blocks[SIDE_IN] || order->bytes[SIDE_OUT] <= order->blocks[SIDE_IN][0].bytes)
        return COLLD_OK;
    uint8_t *temporary = malloc(order->bytes[SIDE_OUT]);
    if (!temporary)
        return error_out_of_memory(draft->error);
    order->final_output = order->data[SIDE_OUT];
    order->data[SIDE_OUT] = temporary;
    return COLLD_OK;
}

static colld_status arrange_in_place(struct draft *draft) {
    struct order *order = draft->order;
    switch (draft->info->family) {
    case FAMILY_GATHER:
    case FAMILY_ALLGATHER:
        if (order->bytes[SIDE_IN] > 0)
            order->data[SIDE_IN] += own_block(draft, SIDE_OUT).offset;
        return COLLD_OK;
    case FAMILY_SCATTER:
        order->holds[SIDE_OUT] = false;
        return COLLD_OK;
    case FAMILY_ALLTOALL:
        order->overwrites_input = true;
        return COLLD_OK;
    case FAMILY_REDUCE_SCATTER:
        order->overwrites_input = true;
        return divert_long_output(draft);
    default:
        return COLLD_OK;
    }
}

static colld_status check_buffers(const struct order *order, bool in_place, uint32_t ranks,
                                  struct error *error) {
    struct region regions[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        if (!order->data[side] && order->bytes[side] > 0)
            return error_set(error, COLLD_ERR_INVALID,
                             "the %s buffer is NULL, but must hold %zu bytes", side_names[side],
                             (size_t)order->bytes[side]);
        regions[side] = (struct region){(uintptr_t)order->data[side], order->bytes[side],
                                        order->blocks[side], ranks};
    }
    if (in_place)
        regions[SIDE_IN] = (struct region){0};
    return overlap_check(&regions[SIDE_IN], &regions[SIDE_OUT], error);
}

/* Or enough of it to tell that it is large. */
static uint64_t packed_input_bytes(const struct order *order, uint32_t ranks) {
    if (!order->blocks[SIDE_IN])
        return order->bytes[SIDE_IN];
    uint64_t bytes = 0;
    for (uint32_t index = 0; index < ranks && bytes <= PAYLOAD_BYTES; index++)
        bytes += order->blocks[SIDE_IN][index].bytes;
    return bytes;
}

static uint64_t agreed_input_bytes(const struct order *order, uint32_t ranks) {
    const struct recipe *recipe = &order->recipe;
    if (recipe->info->sizes == SIZES_PRIVATE)
        return order->packed_input_bytes;
    return recipe->signature.count * recipe->signature.element_bytes *
           (recipe->info->sides[SIDE_IN].per_rank ? ranks : 1);
}

static bool is_small(const struct order *order, uint32_t ranks) {
    const struct collective_info *info = order->recipe.info;
    uint64_t bytes = order->agreed_input_bytes;
    if (info->sides[SIDE_IN].per_rank) /* Each member reads only its share. */
        return bytes <= PAYLOAD_BYTES;
    return bytes <= SMALL_BYTES && (!info->reduces || bytes * ranks <= DIRECT_FOLD_BYTES);
}

static colld_status complete_draft(struct draft *draft, const struct charter *charter) {
    struct order *order = draft->order;
    if (check_type(draft->arguments->type, draft->error) != COLLD_OK ||
        (draft->info->reduces && describe_operation(draft) != COLLD_OK))
        return draft->error->status;

    for (enum side side = 0; side < SIDES; side++) {
        order->holds[side] = signature_holds(&draft->signature, side, draft->rank);
        order->data[side] = (uint8_t *)draft->arguments->sides[side].data;
    }
    draft->in_place = order->holds[SIDE_IN] && order->holds[SIDE_OUT] &&
                      order->data[SIDE_IN] == order->data[SIDE_OUT];

    bool equal = draft->info->sizes == SIZES_EQUAL;
    if ((equal ? measure_equal(draft) : measure_unequal(draft)) != COLLD_OK ||
        recipe_init(&order->recipe, &draft->signature, charter, draft->error) != COLLD_OK ||
        check_buffers(order, draft->in_place, draft->ranks, draft->error) != COLLD_OK)
        return draft->error->status;
    order->recipe.reducer.user_function = draft->user_op.function;
    order->recipe.reducer.user_context = draft->user_op.context;
    order->packed_input_bytes = packed_input_bytes(order, draft->ranks);
    order->agreed_input_bytes = agreed_input_bytes(order, draft->ranks);
    order->small = is_small(order, draft->ranks);
    return draft->in_place ? arrange_in_place(draft) : COLLD_OK;
}

/* Kept apart, so that a remembered call does not pay for its frame. */
__attribute__((noinline)) static colld_status work_out(struct order *order,
                                                       const struct arguments *arguments,
                                                       const struct charter *charter, uint32_t rank,
                                                       struct error *error) {
    struct draft draft = {.order = order,
                          .arguments = arguments,
                          .info = &collectives[arguments->collective],
                          .signature = {.collective = (uint8_t)arguments->collective,
                                        .root = (uint32_t)arguments->root,
                                        .element_bytes = 1},
                          .rank = rank,
                          .ranks = charter->head->size,
                          .error = error};
    *order = (struct order){0};
    colld_status status = complete_draft(&draft, charter);
    if (status != COLLD_OK)
        order_fini(order);
    return status;
}

static struct remembered_order *memo_entry(struct order_memo *memo,
                                           const struct arguments *arguments) {
    uint64_t key = arguments->sides[SIDE_IN].count << 24 ^ (uint64_t)arguments->root << 16 ^
                   (uint64_t)arguments->op << 10 ^ arguments->type << 5 ^ arguments->collective;
    return &memo->entries[(hash_step(0, key) >> 40) % ARRAY_LEN(memo->entries)];
}

/* Leaves every case that may be an error, or that changes the order, to the full check. */
static bool recall(struct order *order, const struct remembered_order *entry,
                   const struct arguments *arguments) {
    const struct order *known = &entry->order;
    if (!known->recipe.info || known->recipe.signature.collective != arguments->collective ||
        entry->count != arguments->sides[SIDE_IN].count || entry->type != arguments->type ||
        entry->op != arguments->op || known->recipe.signature.root != (uint32_t)arguments->root)
        return false;
    struct region in = {(uintptr_t)arguments->sides[SIDE_IN].data, .bytes = known->bytes[SIDE_IN]};
    struct region out = {(uintptr_t)arguments->sides[SIDE_OUT].data,
                         .bytes = known->bytes[SIDE_OUT]};
    if ((!in.address && in.bytes) || (!out.address && out.bytes) ||
        (in.address == out.address ? collective_is_per_rank(known->recipe.info)
                                   : !regions_are_apart(&in, &out)))
        return false;
    *order = *known;
    order->data[SIDE_IN] = (uint8_t *)arguments->sides[SIDE_IN].data;
    order->data[SIDE_OUT] = (uint8_t *)arguments->sides[SIDE_OUT].data;
    return true;
}

colld_status order_init(struct order *order, const struct arguments *arguments,
                        const struct charter *charter, uint32_t rank, struct order_memo *memo,
                        struct error *error) {
    struct remembered_order *entry = memo_entry(memo, arguments);
    bool recalled = recall(order, entry, arguments);
    if (!recalled && work_out(order, arguments, charter, rank, error) != COLLD_OK)
        return error->status;
    /* With nothing in them, buffers may be the same by chance. */
    order->in_place = arguments->sides[SIDE_IN].data == arguments->sides[SIDE_OUT].data &&
                      order->bytes[SIDE_OUT] > 0;
    if (recalled)
        return COLLD_OK;

    const struct recipe *recipe = &order->recipe;
    bool was_rearranged = collective_is_per_rank(recipe->info) &&
                          arguments->sides[SIDE_IN].data == arguments->sides[SIDE_OUT].data;
    if (recipe->info->sizes == SIZES_EQUAL && recipe->signature.op != OP_USER && !was_rearranged)
        *entry = (struct remembered_order){arguments->sides[SIDE_IN].count, arguments->type,
                                           arguments->op, *order};
    return COLLD_OK;
}

static colld_status add_output_at_root(struct order *order, struct error *error) {
    order->holds[SIDE_OUT] = true;
    order->bytes[SIDE_OUT] = order->bytes[SIDE_IN];
    return check_buffers(order, false, 1, error);
}

static colld_status check_input_is_disjoint(const struct order *order, uint32_t ranks,
                                            struct error *error) {
    struct region input = {0, order->bytes[SIDE_IN], order->blocks[SIDE_IN], ranks};
    colld_status status = overlap_check(&(struct region){0}, &input, error);
    return status == COLLD_ERR_INVALID
               ? error_set(error, status, "two blocks of the input overlap, so they cannot pour")
               : status;
}

unsigned order_pour_flag(colld_type type, struct error *error) {
    if (type == COLLD_FLOAT32 || type == COLLD_FLOAT64)
        return type == COLLD_FLOAT32 ? ENTRY_POURS_32 : ENTRY_POURS_64;
    error_set(error, COLLD_ERR_INVALID,
              "only a call whose type is COLLD_FLOAT32 or COLLD_FLOAT64 can pour");
    return 0;
}

colld_status order_pour(struct order *order, const struct arguments *arguments, uint32_t rank,
                        uint32_t ranks, struct error *error) {
    const struct signature *signature = &order->recipe.signature;
    order->pour_flag = (uint8_t)order_pour_flag(arguments->type, error);
    if (!order->pour_flag)
        return error->status;
    if (!signature_can_pour(signature))
        return error_set(error, COLLD_ERR_INVALID, "of the reductions, only COLLD_SUM can pour");
    bool spreads = arguments->spreads && rank == signature->root;
    bool has_both =
        order->holds[SIDE_IN] && (spreads || signature_holds(signature, SIDE_OUT, rank));
    if (has_both && arguments->sides[SIDE_IN].data == arguments->sides[SIDE_OUT].data &&
        (order->bytes[SIDE_IN] > 0 || order->bytes[SIDE_OUT] > 0))
        return error_set(error, COLLD_ERR_INVALID, "a call cannot pour in place");
    if (spreads)
        return add_output_at_root(order, error);
    return order->blocks[SIDE_IN] ? check_input_is_disjoint(order, ranks, error) : COLLD_OK;
}
