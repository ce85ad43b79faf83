/* What the entry points of all collectives share. */
#pragma once

#include "client/mpi/errors.h"
#include "client/mpi/messages.h"
#include "client/mpi/requests.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

struct call {
    enum collective collective;
    enum form form;
    MPI_Comm comm;
    MPI_Request *handle; /* Unless it blocks. */

    struct communicator *communicator;
    colld_group *group;
};

/* The steps of a call. Those that find something return MPI_SUCCESS, or what the entry point is to
 * return. */

SPECIALISED int call_fall_back(const struct call *call, enum route reason) {
    if (call->form == NONBLOCKING)
        messages_count(1);
    return ledger_fall_back(call->collective, call->comm, reason);
}

SPECIALISED int call_find_communicator(struct call *call) {
    call->communicator = communicator_find(call->comm);
    if (!call->communicator)
        return call_fall_back(call, world ? FOREIGN_COMMUNICATOR : NOT_JOINED);
    if (!call->communicator->group && call->communicator->size == 1)
        return call_fall_back(call, ALONE);
    if (call->form != BLOCKING && !call->handle)
        return error_raise(call->comm, error_code(MPI_ERR_ARG, "the request is NULL"));
    return MPI_SUCCESS;
}

/* Whether it goes to its communicator's group, whatever its size. */
SPECIALISED bool call_is_routine(struct call *call) {
    call->group = call->communicator->group;
    return call->form != PERSISTENT && call->group && call->communicator->density == DENSITY_AMPLE;
}

/* All ranks give the same `bytes`. After it has succeeded, the call must be concluded. */
SPECIALISED int call_find_group(struct call *call, size_t bytes) {
    if (call_is_routine(call))
        return MPI_SUCCESS;
    struct communicator *communicator = call->communicator;
    colld_status status = COLLD_OK;
    colld_group *private_group = NULL;
    enum route route = communicator_weigh(communicator, bytes, call->form == PERSISTENT);
    if (route == OFFLOADED && call->form == PERSISTENT)
        status = communicator_make_private_group(communicator, &private_group);
    else if (route == OFFLOADED && !communicator->group)
        route = communicator_enlist(communicator, call->form == BLOCKING, &status);
    if (route != OFFLOADED)
        return call_fall_back(call, route);
    call->group = private_group ? private_group : communicator->group;
    return status == COLLD_OK ? MPI_SUCCESS : error_raise(call->comm, error_from_status(status));
}

SPECIALISED int call_check_root(const struct call *call, int root) {
    if (root >= 0 && root < call->communicator->size)
        return MPI_SUCCESS;
    return error_code(MPI_ERR_ROOT, "the root %d is not among the communicator's %d ranks", root,
                      call->communicator->size);
}

/* A persistent call reads its input at each start instead. */
SPECIALISED int call_fill(const struct call *call, struct staging staging) {
    return call->form == PERSISTENT ? MPI_SUCCESS : staging_fill(staging);
}

/* The group to give to colld's collective. */
SPECIALISED colld_group *call_target(const struct call *call) {
    return call->form == PERSISTENT ? colld_persistent(call->group) : call->group;
}

/* `code` is the layer's own verdict. If that was success, colld has returned `status` and, unless
 * the call blocks, `inner`. */
SPECIALISED int call_conclude(const struct call *call, int code, colld_status status,
                              colld_request *inner, struct staging staging) {
    colld_group *private_group = call->form == PERSISTENT ? call->group : NULL;
    if (code == MPI_SUCCESS && status == COLLD_OK) {
        ledger_offload(call->collective);
        messages_move_now_and_then();
        if (call->form != BLOCKING) {
            *call->handle = request_create(call->communicator, private_group, inner, staging);
            return MPI_SUCCESS;
        }
        code = staging_deliver(staging);
    } else if (code == MPI_SUCCESS && status != COLLD_DECLINED) {
        code = error_from_status(status);
    }
    staging_destroy(staging);
    if (private_group)
        colld_group_free(private_group);
    if (status == COLLD_DECLINED)
        return call_fall_back(call, DECLINED);
    return code == MPI_SUCCESS ? code : error_raise(call->comm, code);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists in parentheses.

/* `offload` takes a struct call and the `description`, and gives an MPI error code or FALL_BACK. */
#define FORM(name, parameters, arguments, offload, collective, form, request, description)     \
    ENTRY(name, parameters, arguments) {                                                       \
        int code =                                                                             \
            offload((struct call){collective, form, comm, request, 0, 0}, SPREAD description); \
        return code == FALL_BACK ? REAL(name) arguments : code;                                \
    }

/* Only the forms in which a few nanoseconds show get their own copy of the code, through `quick`.
 */
#define FORMS(Name, name, suffix, parameters, arguments, quick, general, collective, description)  \
    FORM(Name##suffix, parameters, arguments, quick, collective, BLOCKING, NULL, description)      \
    FORM(I##name##suffix, (SPREAD parameters, MPI_Request * request), (SPREAD arguments, request), \
         quick, collective, NONBLOCKING, request, description)                                     \
    FORM(Name##_init##suffix, (SPREAD parameters, MPI_Info info, MPI_Request * request),           \
         (SPREAD arguments, info, request), general, collective, PERSISTENT, request, description)

/* These define the three forms of a collective, with ordinary and with large counts. */
#ifdef OPEN_MPI /* Version 4.1 has persistent collectives as an extension. */
#define COLLECTIVE(Name, name, parameters, arguments, offload, collective, description)  \
    FORMS(Name, name, , parameters, arguments, offload, offload##_generally, collective, \
          description)                                                                   \
    ALIAS(MPIX_##Name##_init, MPI_##Name##_init)                                         \
    ALIAS(PMPIX_##Name##_init, PMPI_##Name##_init)
#define LARGE_COLLECTIVE(...)
#else
#define COLLECTIVE(Name, name, parameters, arguments, offload, collective, description)  \
    FORMS(Name, name, , parameters, arguments, offload, offload##_generally, collective, \
          description)
#define LARGE_COLLECTIVE(Name, name, parameters, arguments, offload, collective, description) \
    FORMS(Name, name, _c, parameters, arguments, offload##_generally, offload##_generally,    \
          collective, description)
#endif

/* Expands a list of collectives, given the macro that defines one and the types of its counts and
 * displacements, for each of MPI's widths. */
#define IN_BOTH_WIDTHS(list) list(COLLECTIVE, int, int) list(LARGE_COLLECTIVE, MPI_Count, MPI_Aint)

// NOLINTEND(bugprone-macro-parentheses)
