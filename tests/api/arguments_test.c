/* A bad argument is refused with its cause, starts nothing, and leaves the group working. */
#include "tests/api/everywhere.h"
#include "tests/support/arithmetic.h"
#include "tests/support/attempt.h"

#define assert_invalid(call, text) assert_status(call, COLLD_ERR_INVALID, text)

/* Each spoils the arguments of a call at its root, or returns false if the collective has none
 * such. */
typedef bool spoiler(enum collective collective, struct call_arguments *call);

static bool unknown_type(enum collective collective, struct call_arguments *call) {
    call->type = 99;
    if (collective == COLL_ALLTOALLW)
        call->sides[SIDE_OUT].types[1] = 99;
    return true;
}

static bool type_beyond_a_byte(enum collective collective, struct call_arguments *call) {
    call->type += 256;
    return collective != COLL_ALLTOALLW;
}

static bool unknown_operation(enum collective collective, struct call_arguments *call) {
    call->op = 0;
    return model_reduces(collective);
}

static bool operation_beyond_a_byte(enum collective collective, struct call_arguments *call) {
    call->op += 1 << 20;
    return model_reduces(collective);
}

static bool freed_operation(enum collective collective, struct call_arguments *call) {
    assert_ok(colld_op_create(user_op_function(USER_LONG_SUM), NULL, 0, true, &call->op));
    assert_ok(colld_op_free(call->op));
    return model_reduces(collective);
}

static bool part_of_an_operand(enum collective collective, struct call_arguments *call) {
    assert_ok(colld_op_create(user_op_function(USER_LONG_SUM), NULL, 12, true, &call->op));
    return model_reduces(collective);
}

static bool root_too_high(enum collective collective, struct call_arguments *call) {
    call->root = 3;
    return model_has_root(collective);
}

static bool negative_root(enum collective collective, struct call_arguments *call) {
    call->root = -1;
    return model_has_root(collective);
}

static bool null_input(enum collective collective, struct call_arguments *call) {
    call->sides[collective == COLL_BCAST ? SIDE_OUT : SIDE_IN].data = NULL;
    return true;
}

static bool null_output(enum collective collective, struct call_arguments *call) {
    call->sides[SIDE_OUT].data = NULL;
    return collective != COLL_BCAST;
}

static bool both_null(enum collective collective, struct call_arguments *call) {
    null_output(collective, call);
    return null_input(collective, call);
}

static struct side_arguments *side_with_counts(struct call_arguments *call) {
    return &call->sides[call->sides[SIDE_IN].counts ? SIDE_IN : SIDE_OUT];
}

static bool set_count(struct call_arguments *call, size_t count) {
    call->sides[SIDE_IN].count = count;
    if (side_with_counts(call)->counts)
        side_with_counts(call)->counts[1] = count;
    return true;
}

static bool negative_count(enum collective collective, struct call_arguments *call) {
    (void)collective;
    return set_count(call, (size_t)-1);
}

static bool count_that_wraps_to_little(enum collective collective, struct call_arguments *call) {
    (void)collective;
    return set_count(call, SIZE_MAX / sizeof(int32_t) + 2);
}

static bool has_displacements(enum collective collective) {
    return model_has_counts(collective) && !model_reduces(collective);
}

static bool negative_displacement(enum collective collective, struct call_arguments *call) {
    if (has_displacements(collective))
        side_with_counts(call)->displacements[1] = (size_t)-4;
    return has_displacements(collective);
}

static bool null_counts(enum collective collective, struct call_arguments *call) {
    side_with_counts(call)->counts = NULL;
    return model_has_counts(collective);
}

static bool null_displacements(enum collective collective, struct call_arguments *call) {
    side_with_counts(call)->displacements = NULL;
    return has_displacements(collective);
}

static bool null_types(enum collective collective, struct call_arguments *call) {
    call->sides[SIDE_OUT].types = NULL;
    return collective == COLL_ALLTOALLW;
}

static bool overlapping_buffers(enum collective collective, struct call_arguments *call) {
    call->sides[SIDE_OUT].data = call->sides[SIDE_IN].data + sizeof(int32_t);
    return collective != COLL_BCAST;
}

static bool overlapping_blocks(enum collective collective, struct call_arguments *call) {
    (void)collective;
    size_t *displacements = call->sides[SIDE_OUT].displacements;
    if (displacements)
        displacements[0] = displacements[2] + 1;
    return displacements != NULL;
}

static const struct row {
    const char *name;
    spoiler *spoil;
    const char *message;
} rows[] = {
    {"an unknown type", unknown_type, "type 99 is unknown"},
    {"a type whose low byte is known", type_beyond_a_byte, "type 261 is unknown"},
    {"an unknown operation", unknown_operation, "operation 0 is unknown"},
    {"an operation whose low byte is known", operation_beyond_a_byte,
     "operation 1048577 is unknown"},
    {"an operation that was freed", freed_operation, "is unknown"},
    {"part of an operand", part_of_an_operand, "not a whole number of operands of 12 bytes"},
    {"a root beyond the last rank", root_too_high, "root 3 is not one of the ranks 0 to 2"},
    {"a negative root", negative_root, "root -1 is not one of the ranks 0 to 2"},
    {"no input", null_input, "the input buffer is NULL"},
    {"no output", null_output, "the output buffer is NULL"},
    {"no buffers, which looks like in place", both_null, "buffer is NULL"},
    {"a negative count", negative_count, "overflows"},
    {"a count whose size wraps round", count_that_wraps_to_little, "overflows"},
    {"a negative displacement", negative_displacement, "overflows"},
    {"no counts", null_counts, "array of counts is NULL"},
    {"no displacements", null_displacements, "array of displacements is NULL"},
    {"no types", null_types, "array of types is NULL"},
    {"buffers that overlap", overlapping_buffers, "the input and the output overlap"},
    {"output blocks that overlap", overlapping_blocks, "two blocks of the output overlap"},
};

static void assert_each_kind_of_call_refused(const struct row *row, struct attempt *attempt) {
    enum collective collective = attempt->trial.collective;
    struct call_arguments call = attempt->arguments;
    if (!row->spoil(collective, &call))
        return;
    colld_group *groups[] = {attempt->group, colld_persistent(attempt->group)};
    assert_invalid(collective_call(collective, attempt->group, &call, NULL), row->message);
    for (size_t i = 0; i < ARRAY_LEN(groups); i++) {
        colld_request *request = (colld_request *)&call;
        assert_invalid(collective_call(collective, groups[i], &call, &request), row->message);
        assert_non_null(strstr(colld_last_error(), collectives[collective].name));
        assert_null(request);
    }
}

/* Only the root makes the bad calls, so one that counted would put it out of step. They follow a
 * good call like them, which colld may remember. */
static void spoil_each_collective(struct rank *rank) {
    for (enum collective collective = COLL_BCAST; collective < COLLECTIVES; collective++) {
        struct trial trial = {collective, .count = 100, .full_blocks = true, .root = 1};
        trial_run(rank, trial);
        if (rank->rank != trial.root)
            continue;
        struct attempt attempt;
        attempt_init(&attempt, rank->world, trial);
        rank_note(rank, "spoiling %s", collectives[collective].name);
        assert_each_kind_of_call_refused(rank->context, &attempt);
        attempt_check_untouched(&attempt);
        attempt_fini(&attempt);
    }
    trial_run(rank, (struct trial){COLL_ALLREDUCE, .count = 100});
}

static void is_refused_by_every_collective(void **state) {
    ranks_run_alone((struct ranks_options){"001", spoil_each_collective, .context = *state});
}

static void each_pair_works_or_is_refused_by_name(struct rank *rank) {
    for (colld_type type = COLLD_BYTE; type < (colld_type)TYPE_END; type++) {
        for (colld_op op = COLLD_SUM; op <= COLLD_MAXLOC; op++) {
            if (arithmetic_is_defined(type, op)) {
                trial_run(rank, (struct trial){COLL_ALLREDUCE, type, op, .count = 67});
                continue;
            }
            assert_invalid(colld_allreduce(rank->world, NULL, NULL, 0, type, op, NULL),
                           op_name(op));
            assert_non_null(strstr(colld_last_error(), type_name(type)));
        }
    }
}

static void null_pointers_are_named(struct rank *rank) {
    colld_group *world = rank->world;
    colld_group *group;
    colld_request *request = NULL;
    void *memory;
    size_t index;
    int number;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        const struct call_arguments call = {COLLD_INT32, .op = COLLD_SUM};
        assert_invalid(collective_call(collective, NULL, &call, NULL), "`group` is NULL");
        assert_invalid(collective_call(collective, colld_persistent(world), &call, NULL),
                       "`request` is NULL");
    }
    assert_invalid(colld_join(&rank->identity, NULL), "`world` is NULL");
    assert_invalid(colld_leave(NULL), "`world` is NULL");
    assert_invalid(colld_daemon_address(rank->identity.socket, NULL), "`address` is NULL");
    assert_invalid(colld_set_idle_hook(NULL, NULL, NULL), "`world` is NULL");
    assert_invalid(colld_hurry_idle_hook(NULL, true), "`world` is NULL");
    assert_invalid(colld_group_split(NULL, 0, 0, &group), "`parent` is NULL");
    assert_invalid(colld_group_split(world, 0, 0, NULL), "`group` is NULL");
    assert_invalid(colld_group_duplicate(NULL, &group), "`parent` is NULL");
    assert_invalid(colld_group_duplicate(world, NULL), "`group` is NULL");
    assert_invalid(colld_group_from_ranks(NULL, NULL, 0, &group), "`parent` is NULL");
    assert_invalid(colld_group_from_ranks(world, NULL, 1, &group), "`ranks` is NULL");
    assert_invalid(colld_alloc(NULL, 1, &memory), "`group` is NULL");
    assert_invalid(colld_alloc(world, 1, NULL), "`memory` is NULL");
    assert_invalid(colld_op_create(NULL, NULL, 0, true, &number), "`function` is NULL");
    assert_invalid(colld_op_create(user_op_function(USER_LONG_SUM), NULL, 0, true, NULL),
                   "`op` is NULL");
    assert_invalid(colld_start(NULL), "`request` is NULL");
    assert_invalid(colld_test(NULL, NULL), "`complete` is NULL");
    assert_invalid(colld_wait_all(NULL, 1), "`requests` is NULL");
    assert_invalid(colld_wait_any(NULL, 1, &index), "`requests` is NULL");
    assert_invalid(colld_wait_any(&request, 1, NULL), "`index` is NULL");
    assert_invalid(colld_completion_fd(NULL, &number), "`group` is NULL");
    assert_invalid(colld_completion_fd(world, NULL), "`fd` is NULL");
    assert_int_equal(colld_rank(NULL), -1);
    assert_int_equal(colld_size(NULL), -1);
    assert_int_equal(colld_node_count(NULL), -1);
    assert_int_equal(colld_node(NULL, 0), -1);
    assert_null(colld_persistent(NULL));
    assert_ok(colld_barrier(world, NULL));
}

static void misused_handles_are_explained(struct rank *rank) {
    colld_group *world = rank->world;
    colld_group *group;
    assert_invalid(colld_group_from_ranks(world, (const int[]){0, 9}, 2, &group),
                   "9 is not one of the ranks");
    assert_invalid(colld_group_from_ranks(world, (const int[]){-1}, 1, &group),
                   "-1 is not one of the ranks");
    assert_invalid(colld_group_from_ranks(world, (const int[]){1, 1}, 2, &group),
                   "rank 1 is listed twice");
    assert_invalid(colld_group_from_ranks(world, NULL, -2, &group), "-2 ranks");
    assert_invalid(colld_group_free(world), "colld_leave");
    assert_invalid(colld_op_free(COLLD_SUM), "not from colld_op_create");
    assert_ok(colld_group_duplicate(world, &group));
    assert_invalid(colld_leave(group), "colld_join");

    colld_request *requests[2];
    size_t index;
    assert_ok(colld_barrier(group, &requests[0]));
    assert_invalid(colld_start(requests[0]), "colld_start");
    rank->world = NULL;
    rank_rejoin(rank, NULL);
    assert_ok(colld_barrier(rank->world, &requests[1]));
    assert_invalid(colld_wait_any(requests, 2, &index), "different jobs");
    assert_ok(colld_wait_all(requests, 2));
    assert_ok(colld_leave(world));
}

static void what_cannot_pour_is_refused(struct rank *rank) {
    colld_group *pouring = colld_pouring(rank->world);
    float in[MAX_TEST_RANKS] = {1, 2}, out[MAX_TEST_RANKS] = {3, 4};
    size_t ones[MAX_TEST_RANKS], zeros[MAX_TEST_RANKS] = {0};
    for (int i = 0; i < rank->size; i++)
        ones[i] = 1;
    const colld_type type = COLLD_FLOAT32;
    assert_invalid(colld_allreduce(pouring, in, out, 1, COLLD_INT32, COLLD_SUM, NULL),
                   "COLLD_FLOAT64 can pour");
    assert_invalid(colld_allreduce(pouring, in, out, 1, type, COLLD_MAX, NULL), "only COLLD_SUM");
    assert_invalid(colld_allreduce(pouring, in, in, 1, type, COLLD_SUM, NULL), "in place");
    assert_invalid(colld_scatter(pouring, in, in, 1, type, rank->rank, NULL), "in place");
    assert_invalid(colld_scatterv(pouring, in, ones, zeros, out, 1, type, rank->rank, NULL),
                   "two blocks of the input overlap");
    assert_invalid(colld_spread(rank->world, in, in, 1, type, rank->rank, NULL), "in place");
    assert_invalid(colld_spread(rank->world, in, in + 1, 2, type, rank->rank, NULL), "overlap");
    assert_invalid(colld_spread(rank->world, in, NULL, 1, type, rank->rank, NULL),
                   "output buffer is NULL");
    assert_invalid(colld_spread(NULL, in, out, 1, type, 0, NULL), "`group` is NULL");
    assert_true(in[0] == 1 && in[1] == 2 && out[0] == 3 && out[1] == 4);
    assert_ok(colld_barrier(rank->world, NULL));
}

static const struct behaviour behaviours[] = {
    {"what cannot pour is refused", what_cannot_pour_is_refused},
    {"each type and operation works or is refused by name", each_pair_works_or_is_refused_by_name},
    {"null pointers are named", null_pointers_are_named},
    {"misused handles are explained", misused_handles_are_explained},
};

#define TEN "0123456789"
#define TOO_LONG TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN

static const struct identity_row {
    const char *name;
    colld_identity identity;
    const char *message;
} identities[] = {
    {"no name", {.size = 1}, "needs a name"},
    {"a long name", {TOO_LONG, .size = 1}, "name is longer than 127 bytes"},
    {"no ranks", {"job", .size = 0}, "ranks, not 0"},
    {"a negative rank", {"job", -1, .size = 2}, "rank -1 is not one of the ranks 0 to 1"},
    {"a rank beyond the last", {"job", 2, .size = 2}, "rank 2 is not one of the ranks 0 to 1"},
    {"a port that is no number",
     {"job", 0, 1, .root = "127.0.0.1:x"},
     "the port of the job's root"},
    {"a negative timeout", {"job", 0, 1, .timeout_ms = -1}, "timeout_ms is negative"},
    {"an unknown algorithm", {"job", 0, 1, .algorithm = "allreduce:wring"}, "wring"},
    {"a chunk out of range", {"job", 0, 1, .algorithm = "chunk=1"}, "chunk"},
};

static void join_badly(struct rank *rank) {
    const struct identity_row *row = rank->context;
    colld_identity identity = row->identity;
    identity.socket = rank->identity.socket;
    colld_group *world = rank->world;
    assert_invalid(colld_join(&identity, &world), row->message);
    assert_null(world);
    rank_rejoin(rank, NULL);
}

static void is_refused_by_join(void **state) {
    ranks_run_alone((struct ranks_options){"0", join_badly, .context = *state});
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, is_refused_by_every_collective) +
           RUN_CLUSTER_ROWS(behaviours, holds_in_each_placement) +
           RUN_CLUSTER_ROWS(identities, is_refused_by_join);
}
