/* The public put, get and accumulate. They check an access, and leave it on the window's stack. */
#include "client/deputy.h"
#include "client/group.h"
#include "client/last_error.h"
#include "client/pairs/window.h"

#include <inttypes.h>

struct wish {
    enum packet_kind kind;
    const void *data;
    size_t count;
    colld_type type;
    colld_op op;
    int target;
    size_t displacement;
};

static colld_status check_operation(const struct wish *wish, struct error *why) {
    if (wish->kind != PACKET_ACCUMULATE || wish->op == COLLD_REPLACE)
        return COLLD_OK;
    if (wish->op < COLLD_SUM || wish->op >= OP_USER || wish->op == COLLD_AVERAGE)
        return error_set(why, COLLD_ERR_INVALID,
                         "the operation must be COLLD_REPLACE, or a constant such as COLLD_SUM "
                         "other than COLLD_AVERAGE");
    struct signature signature = {.type = (uint8_t)wish->type,
                                  .op = (uint8_t)wish->op,
                                  .element_bytes = (uint32_t)type_bytes(wish->type)};
    return reducer_init(&(struct reducer){0}, &signature, why);
}

static colld_status check_place(const struct colld_window *window, const struct wish *wish,
                                struct access *access, struct error *why) {
    if ((uint32_t)wish->target >= window->group->size)
        return error_set(why, COLLD_ERR_INVALID, "the target is not one of the ranks 0 to %u",
                         window->group->size - 1);
    if (window->epoch == 0 || window->is_fencing)
        return error_set(
            why, COLLD_ERR_INVALID,
            "the access is outside an epoch; make it between two calls of colld_fence");
    uint64_t size = window->sizes[wish->target];
    if (__builtin_mul_overflow(wish->displacement, type_bytes(wish->type), &access->offset) ||
        !range_fits(access->offset, access->bytes, size))
        return error_set(why, COLLD_ERR_INVALID,
                         "%zu elements of %s at displacement %zu are outside the target's window "
                         "of %" PRIu64 " bytes",
                         wish->count, type_name(wish->type), wish->displacement, size);
    return COLLD_OK;
}

static colld_status push(struct colld_window *window, const struct wish *wish, struct error *why) {
    struct access access = {.data = (uint8_t *)wish->data,
                            .kind = (uint8_t)wish->kind,
                            .type = (uint8_t)wish->type,
                            .op = wish->op == COLLD_REPLACE ? 0 : (uint8_t)wish->op};
    if (window->failure.status != COLLD_OK) {
        *why = window->failure;
        return why->status;
    }
    if (order_measure(wish->data, wish->count, wish->type, &access.bytes, why) != COLLD_OK ||
        check_operation(wish, why) != COLLD_OK ||
        check_place(window, wish, &access, why) != COLLD_OK)
        return why->status;
    if (access.bytes == 0)
        return COLLD_OK;
    access.line = group_line(window->group, (uint32_t)wish->target, why);
    if (!access.line)
        return why->status;
    if (!origin_push(window, &access, (uint32_t)wish->target))
        return error_set(why, COLLD_ERR_RESOURCE,
                         "this process is out of memory; the epoch's earlier accesses still stand");
    return COLLD_OK;
}

static colld_status submit(const char *function, colld_window *window, const struct wish *wish) {
    if (!window)
        return fail_null(function, "window");
    struct job *job = window->group->job;
    struct error why;
    job_lock(job);
    colld_status status = push(window, wish, &why);
    if (status == COLLD_OK && origin_has_enough(window)) {
        origin_hurry(window);
        deputy_take_over(job);
    }
    job_unlock(job);
    if (status == COLLD_OK)
        return COLLD_OK;
    return FAIL(status, "%s from rank %u to rank %d: %s", function, window->group->rank,
                wish->target, why.text);
}

colld_status colld_put(colld_window *window, const void *in, size_t count, colld_type type,
                       int target, size_t displacement) {
    return submit(__func__, window,
                  &(struct wish){PACKET_PUT, in, count, type, 0, target, displacement});
}

colld_status colld_get(colld_window *window, void *out, size_t count, colld_type type, int target,
                       size_t displacement) {
    return submit(__func__, window,
                  &(struct wish){PACKET_GET, out, count, type, 0, target, displacement});
}

colld_status colld_accumulate(colld_window *window, const void *in, size_t count, colld_type type,
                              colld_op op, int target, size_t displacement) {
    return submit(__func__, window,
                  &(struct wish){PACKET_ACCUMULATE, in, count, type, op, target, displacement});
}
