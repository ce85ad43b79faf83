/* Tangent and reverse derivatives of colld's communication. They are part of libcolld-client.
 *
 * A recorded call is the call of colld.h with one more argument, `record`. It gives a record, from
 * which the call's derivatives can be run any number of times. With `record` NULL, the record goes
 * on the session's tape instead.
 *
 * The types are COLLD_FLOAT32 and COLLD_FLOAT64. Any other type, or an operation without a rule, is
 * COLLD_ERR_INVALID in the recorded call. A session, with its tape, records, requests and windows,
 * serves one thread at a time, but any thread may free a record. */
#ifndef COLLD_ADJOINT_H
#define COLLD_ADJOINT_H

#include "colld.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct colld_ad colld_ad;
typedef struct colld_ad_request colld_ad_request;
typedef struct colld_ad_window colld_ad_window;
typedef struct colld_record colld_record;
typedef struct colld_tape colld_tape;

/* Sessions
 *
 * A session records calls on one group, whose label it uses. All ranks of the group call these. */

/* `tape` may be NULL, and sessions on several groups may share one. */
colld_status colld_ad_create(colld_group *group, colld_tape *tape, colld_ad **ad);

/* Ends a sweep over records: COLLD_ERR_MISMATCH unless the ranks have run the same ones. */
colld_status colld_ad_end_sweep(colld_ad *ad);

/* Ends a sweep, then frees the session even if that failed. It comes after the session's requests
 * and windows, and before its group. Records that are left can only be freed. */
colld_status colld_ad_free(colld_ad *ad);

/* Records
 *
 * `in` and `out` are laid out as the recorded call's buffers, and are equal if those were. Each is
 * ignored where the call ignored it. A bcast or a message takes its one buffer as both.
 *
 * All ranks run the record of a collective or a fence, and both ranks that of a message. Tangents
 * run in the order in which the records were given, and reverses in the opposite order. */

/* Overwrites `out` with the tangent of the output. */
colld_status colld_record_tangent(colld_record *record, const void *in, void *out);

/* Adds to `in` what the adjoint in `out` contributes, and zeroes the elements of `out` that the
 * call wrote. In place, the zeroing comes first. */
colld_status colld_record_reverse(colld_record *record, void *in, void *out);

/* For the record of a fence. `window` is laid out as this rank's part, and may be any memory.
 * `buffers` has the derivative of each of the epoch's `count` accesses, in the order of calling. */
colld_status colld_record_tangent_epoch(colld_record *record, void *window, void *const *buffers,
                                        size_t count);
colld_status colld_record_reverse_epoch(colld_record *record, void *window, void *const *buffers,
                                        size_t count);

/* The memory that it holds. Fences that repeat an epoch share it, and the first counts it. */
size_t colld_record_bytes(const colld_record *record);

/* NULL is accepted. */
void colld_record_free(colld_record *record);

/* The tape
 *
 * It holds records with the derivatives of their buffers, and the local steps between them. */

colld_status colld_tape_create(colld_tape **tape);
void colld_tape_free(colld_tape *tape);

/* Calls taped from now on find the derivatives of these values in `derivatives`. It replaces every
 * shadow that it overlaps, and with NULL only removes them. Each buffer must lie in one shadow. */
colld_status colld_tape_shadow(colld_tape *tape, const void *values, void *derivatives,
                               size_t bytes);

/* It gets the tape's copy of the step's data. A failure ends the sweep on all ranks. */
typedef colld_status colld_step_fn(void *data);

/* Appends a local step, with a copy of `data`. The function for a mode that is never run may be
 * NULL. A step may tape more, run that and cut it off again. */
colld_status colld_tape_step(colld_tape *tape, colld_step_fn *tangent, colld_step_fn *reverse,
                             const void *data, size_t bytes);

/* The tape's length. Take it where no recorded message is under way. The start is 0. */
size_t colld_tape_mark(const colld_tape *tape);

/* They run what follows `mark`, and leave it on the tape. All ranks of the tape's sessions call
 * them. If the ranks hold different records there, nothing is run. */
colld_status colld_tape_tangent(colld_tape *tape, size_t mark);
colld_status colld_tape_reverse(colld_tape *tape, size_t mark);

/* Frees what follows `mark`. */
colld_status colld_tape_cut(colld_tape *tape, size_t mark);

/* The memory of its records and steps. */
size_t colld_tape_bytes(const colld_tape *tape);

/* Collectives
 *
 * The operations are COLLD_SUM, COLLD_AVERAGE, COLLD_PRODUCT, COLLD_MIN and COLLD_MAX. A tie goes
 * to the lowest rank. A nonblocking call gives its record at once. */

colld_status colld_ad_barrier(colld_ad *ad, colld_record **record, colld_ad_request **request);

colld_status colld_ad_bcast(colld_ad *ad, void *buffer, size_t count, colld_type type, int root,
                            colld_record **record, colld_ad_request **request);

colld_status colld_ad_reduce(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                             colld_op op, int root, colld_record **record,
                             colld_ad_request **request);

colld_status colld_ad_allreduce(colld_ad *ad, const void *in, void *out, size_t count,
                                colld_type type, colld_op op, colld_record **record,
                                colld_ad_request **request);

colld_status colld_ad_gather(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                             int root, colld_record **record, colld_ad_request **request);

colld_status colld_ad_gatherv(colld_ad *ad, const void *in, size_t in_count, void *out,
                              const size_t *out_counts, const size_t *out_displacements,
                              colld_type type, int root, colld_record **record,
                              colld_ad_request **request);

colld_status colld_ad_scatter(colld_ad *ad, const void *in, void *out, size_t count,
                              colld_type type, int root, colld_record **record,
                              colld_ad_request **request);

colld_status colld_ad_scatterv(colld_ad *ad, const void *in, const size_t *in_counts,
                               const size_t *in_displacements, void *out, size_t out_count,
                               colld_type type, int root, colld_record **record,
                               colld_ad_request **request);

colld_status colld_ad_allgather(colld_ad *ad, const void *in, void *out, size_t count,
                                colld_type type, colld_record **record, colld_ad_request **request);

colld_status colld_ad_allgatherv(colld_ad *ad, const void *in, void *out, const size_t *counts,
                                 const size_t *displacements, colld_type type,
                                 colld_record **record, colld_ad_request **request);

colld_status colld_ad_alltoall(colld_ad *ad, const void *in, void *out, size_t count,
                               colld_type type, colld_record **record, colld_ad_request **request);

colld_status colld_ad_alltoallv(colld_ad *ad, const void *in, const size_t *in_counts,
                                const size_t *in_displacements, void *out, const size_t *out_counts,
                                const size_t *out_displacements, colld_type type,
                                colld_record **record, colld_ad_request **request);

/* A block must have the same type on both of its ranks. */
colld_status colld_ad_alltoallw(colld_ad *ad, const void *in, const size_t *in_counts,
                                const size_t *in_offsets, const colld_type *in_types, void *out,
                                const size_t *out_counts, const size_t *out_offsets,
                                const colld_type *out_types, colld_record **record,
                                colld_ad_request **request);

colld_status colld_ad_reduce_scatter(colld_ad *ad, const void *in, void *out, const size_t *counts,
                                     colld_type type, colld_op op, colld_record **record,
                                     colld_ad_request **request);

colld_status colld_ad_reduce_scatter_block(colld_ad *ad, const void *in, void *out, size_t count,
                                           colld_type type, colld_op op, colld_record **record,
                                           colld_ad_request **request);

colld_status colld_ad_scan(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                           colld_op op, colld_record **record, colld_ad_request **request);

colld_status colld_ad_exscan(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                             colld_op op, colld_record **record, colld_ad_request **request);

/* Messages
 *
 * A session's messages match only each other. A send gives its record at once. A receive gives its
 * record, like its envelope, when it is complete. */

colld_status colld_ad_send(colld_ad *ad, const void *in, size_t count, colld_type type, int target,
                           int tag, colld_record **record, colld_ad_request **request);

colld_status colld_ad_recv(colld_ad *ad, void *out, size_t count, colld_type type, int source,
                           int tag, colld_envelope *envelope, colld_record **record,
                           colld_ad_request **request);

/* Requests
 *
 * As colld_wait and colld_wait_all. */

colld_status colld_ad_wait(colld_ad_request *request);
colld_status colld_ad_wait_all(colld_ad_request **requests, size_t count);

/* Windows
 *
 * A fence gives one record for the epoch that it ends. The buffers of the epoch's accesses must
 * stay unchanged until then. The operations are COLLD_SUM and COLLD_REPLACE. */

colld_status colld_ad_window_create(colld_ad *ad, void *memory, size_t bytes,
                                    colld_ad_window **window);
colld_status colld_ad_window_allocate(colld_ad *ad, size_t bytes, void **memory,
                                      colld_ad_window **window);

/* It always frees the window. Accesses since the last fence have no record, which is an error. */
colld_status colld_ad_window_free(colld_ad_window *window);

colld_status colld_ad_fence(colld_ad_window *window, colld_record **record);

colld_status colld_ad_put(colld_ad_window *window, const void *in, size_t count, colld_type type,
                          int target, size_t displacement);

colld_status colld_ad_get(colld_ad_window *window, void *out, size_t count, colld_type type,
                          int target, size_t displacement);

colld_status colld_ad_accumulate(colld_ad_window *window, const void *in, size_t count,
                                 colld_type type, colld_op op, int target, size_t displacement);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
