/* Every collective, operation and form against central differences and the dot product. */
#include "tests/adjoint/verify.h"
#include "tests/support/dispatch.h"

enum { SMALL = 5, MEDIUM = 700, LARGE = 12000, CHUNKED = 270001 };

struct buffer {
    size_t start; /* In the state. */
    size_t count;
    size_t counts[MOST_RANKS];
    size_t displacements[MOST_RANKS];
};

struct form {
    enum collective collective;
    colld_op op;
    int root;
    bool in_place;
    bool nonblocking;
    struct buffer sides[SIDES];
};

static colld_status call_recorded(enum collective collective, colld_ad *ad,
                                  const struct call_arguments *call, colld_record **record,
                                  colld_ad_request **request) {
    struct side_arguments a = call->sides[SIDE_IN];
    struct side_arguments b = call->sides[SIDE_OUT];
#define CALL(name, ...) colld_ad_##name(ad, __VA_ARGS__, record, request)
    // clang-format off
    switch (collective) {
    case COLL_BCAST:      return CALL(bcast, b.data, a.count, call->type, call->root);
    case COLL_REDUCE:     return CALL(reduce, a.data, b.data, a.count, call->type, call->op,
                                      call->root);
    case COLL_ALLREDUCE:  return CALL(allreduce, a.data, b.data, a.count, call->type, call->op);
    case COLL_GATHER:     return CALL(gather, a.data, b.data, a.count, call->type, call->root);
    case COLL_GATHERV:    return CALL(gatherv, a.data, a.count, b.data, b.counts, b.displacements,
                                      call->type, call->root);
    case COLL_SCATTER:    return CALL(scatter, a.data, b.data, a.count, call->type, call->root);
    case COLL_SCATTERV:   return CALL(scatterv, a.data, a.counts, a.displacements, b.data, b.count,
                                      call->type, call->root);
    case COLL_ALLGATHER:  return CALL(allgather, a.data, b.data, a.count, call->type);
    case COLL_ALLGATHERV: return CALL(allgatherv, a.data, b.data, b.counts, b.displacements,
                                      call->type);
    case COLL_ALLTOALL:   return CALL(alltoall, a.data, b.data, a.count, call->type);
    case COLL_ALLTOALLV:  return CALL(alltoallv, a.data, a.counts, a.displacements, b.data,
                                      b.counts, b.displacements, call->type);
    case COLL_ALLTOALLW:  return CALL(alltoallw, a.data, a.counts, a.displacements, a.types, b.data,
                                      b.counts, b.displacements, b.types);
    case COLL_SCAN:       return CALL(scan, a.data, b.data, a.count, call->type, call->op);
    case COLL_EXSCAN:     return CALL(exscan, a.data, b.data, a.count, call->type, call->op);
    case COLL_REDUCE_SCATTER:
        return CALL(reduce_scatter, a.data, b.data, a.counts, call->type, call->op);
    case COLL_REDUCE_SCATTER_BLOCK:
        return CALL(reduce_scatter_block, a.data, b.data, a.count, call->type, call->op);
    default:              return colld_ad_barrier(ad, record, request);
    }
    // clang-format on
}

static void run_form(struct run *run, const void *context) {
    struct form form = *(const struct form *)context;
    struct call_arguments call = {run->type, form.op, .root = form.root};
    colld_type types[MOST_RANKS];
    for (enum side side = 0; side < SIDES; side++) {
        struct buffer *buffer = &form.sides[side];
        for (int i = 0; form.collective == COLL_ALLTOALLW && i < MOST_RANKS; i++) {
            buffer->displacements[i] *= type_bytes(run->type);
            types[i] = run->type;
        }
        call.sides[side] = (struct side_arguments){run_at(run, buffer->start), buffer->count,
                                                   buffer->counts, buffer->displacements, types};
    }
    if (!run->ad) {
        assert_ok(collective_call(form.collective, run->group, &call, NULL));
        return;
    }
    struct kept kept = {.in = form.sides[SIDE_IN].start, .out = form.sides[SIDE_OUT].start};
    colld_ad_request *request = NULL;
    assert_ok(call_recorded(form.collective, run->ad, &call, run_record(run, &kept),
                            form.nonblocking ? &request : NULL));
    memset(&form, 0xff, sizeof form); /* The record must have copied the arrays. */
    assert_ok(colld_ad_wait(request));
    run_keep(run, &kept);
}

/* What `from` sends to `to`. Every rank draws the same. */
static size_t block_count(const struct form *form, uint64_t seed, size_t most, int from, int to) {
    const struct collective_info *info = &collectives[form->collective];
    if (info->sizes == SIZES_EQUAL)
        return most;
    int owner = info->sides[SIDE_IN].per_rank ? to : from;
    struct dice dice = info->family != FAMILY_ALLTOALL ? dice_for(seed, (uint64_t)owner, 0)
                       : form->in_place
                           ? dice_for(seed, (uint64_t)MIN(from, to), (uint64_t)MAX(from, to))
                           : dice_for(seed, (uint64_t)from, (uint64_t)to);
    return dice_one_in(&dice, 4) ? 0 : dice_roll(&dice, most + 1);
}

/* Blocks have gaps and are out of order, and those that are only read may overlap. Returns the end.
 */
static size_t lay_out(struct form *form, enum side side, const struct rank *rank, uint64_t seed,
                      size_t most) {
    const struct collective_info *info = &collectives[form->collective];
    struct buffer *buffer = &form->sides[side];
    struct dice dice = dice_for(seed, (uint64_t)rank->rank, 7 + side);
    buffer->count = block_count(form, seed, most, rank->rank, rank->rank);
    if (!info->sides[side].per_rank)
        return buffer->count;
    bool scattered = info->sizes != SIZES_EQUAL && !info->reduces && !dice_one_in(&dice, 4);
    bool overlap = scattered && side == SIDE_IN && dice_one_in(&dice, 2);
    int first = scattered ? (int)dice_roll(&dice, (uint64_t)rank->size) : 0;
    size_t end = 0;
    for (int i = 0; i < rank->size; i++) {
        int peer = (first + i) % rank->size;
        buffer->counts[peer] = side == SIDE_IN ? block_count(form, seed, most, rank->rank, peer)
                                               : block_count(form, seed, most, peer, rank->rank);
        buffer->displacements[peer] = (overlap ? 0 : end) + (scattered ? dice_roll(&dice, 3) : 0);
        end = MAX(end, buffer->displacements[peer] + buffer->counts[peer]);
    }
    return end;
}

static void check_form(struct checker *checker, struct form form, size_t most, colld_type type) {
    const struct rank *rank = checker->rank;
    const struct collective_info *info = &collectives[form.collective];
    uint64_t seed = checker->checks;
    struct dice dice = dice_for(seed, 0, 99);
    bool taped = dice_one_in(&dice, 2);
    form.nonblocking = dice_one_in(&dice, 4);
    rank_note(rank, "check %d: %s, %s, %s, root %d, count %zu%s%s", (int)seed, info->name,
              op_name(form.op), type_name(type), form.root, most, form.in_place ? ", in place" : "",
              taped ? ", taped" : "");
    size_t in_end = lay_out(&form, SIDE_IN, rank, seed, most);
    size_t out_end = lay_out(&form, SIDE_OUT, rank, seed, most);
    form.sides[SIDE_IN].start = 1;
    form.sides[SIDE_OUT].start = form.in_place ? 1 : in_end + 2;
    struct program program = {run_form, &form, in_end + out_end + 3, form.op};
    checker_verify(checker, &program, type, taped);
}

static const colld_op operations[] = {COLLD_SUM, COLLD_AVERAGE, COLLD_PRODUCT, COLLD_MIN,
                                      COLLD_MAX};

static void for_each_form(struct rank *rank, void (*check)(struct checker *, struct form)) {
    struct checker checker = checker_start(rank);
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (size_t i = 0; i < (collectives[collective].reduces ? ARRAY_LEN(operations) : 1); i++)
            for (int in_place = collective == COLL_BCAST; in_place < 2; in_place++)
                check(&checker, (struct form){collective, operations[i], .in_place = in_place});
    checker_finish(&checker);
}

static colld_type alternate_type(uint64_t turn) {
    return hash_step(turn, 0) >> 40 & 1 ? COLLD_FLOAT32 : COLLD_FLOAT64;
}

static void check_small(struct checker *checker, struct form form) {
    check_form(checker, form, SMALL, COLLD_FLOAT32);
    check_form(checker, form, SMALL, COLLD_FLOAT64);
    if (form.op == COLLD_SUM || form.op == COLLD_PRODUCT)
        check_form(checker, form, 0, COLLD_FLOAT64);
    while (collective_has_root(&collectives[form.collective]) && ++form.root < checker->rank->size)
        check_form(checker, form, SMALL, alternate_type(checker->checks));
}

static void check_large(struct checker *checker, struct form form) {
    if (collective_has_root(&collectives[form.collective]))
        form.root = (int)(checker->checks % (uint64_t)checker->rank->size);
    const struct collective_info *info = &collectives[form.collective];
    if (form.in_place && info->reduces && form.op != COLLD_SUM)
        return;
    if (info->family == FAMILY_SCAN) /* It is gathered in a way of its own. */
        check_form(checker, form, MEDIUM, alternate_type(checker->checks));
    if (form.op == COLLD_SUM && info->sizes == SIZES_EQUAL && info->family != FAMILY_BARRIER)
        check_form(checker, form, CHUNKED / (collective_is_per_rank(info) ? 3 : 1), COLLD_FLOAT64);
    else
        check_form(checker, form, LARGE + checker->checks, alternate_type(checker->checks));
}

static void small_forms(struct rank *rank) {
    for_each_form(rank, check_small);
}

static void large_forms(struct rank *rank) {
    for_each_form(rank, check_large);
}

static void every_form_is_exact_in_each_placement(void **state) {
    (void)state;
    in_each_placement(small_forms);
}

static void large_buffers_are_exact(void **state) {
    (void)state;
    ranks_run_alone((struct ranks_options){"010", .body = large_forms});
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(every_form_is_exact_in_each_placement),
                                       CLUSTER_TEST(large_buffers_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
