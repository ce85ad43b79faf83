/* libcolld-client: collective operations through this node's colld daemon.
 *
 * All ranks of a group make the same collective calls in the same order. With `request` NULL a call
 * blocks. Otherwise it returns at once, needs no further call to let the other ranks finish, and
 * its buffers belong to colld until the request is complete. Arrays of counts and displacements are
 * copied during the call. Counts and displacements are in elements. Buffers are host memory of any
 * kind, and are fastest when they come from colld_alloc. Any thread may call any function. */
#ifndef COLLD_H
#define COLLD_H

#include "colld_types.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct colld_group colld_group;
typedef struct colld_request colld_request;
typedef struct colld_window colld_window;

/* Why the calling thread's last failed call failed, and what to do about it. */
const char *colld_last_error(void);

/* For code on top of colld: makes `text` the calling thread's last error, and returns `status`. */
colld_status colld_set_error(colld_status status, const char *text);

/* Jobs */

/* A field left NULL or 0 takes its default. */
typedef struct colld_identity {
    const char *job;       /* Unique among this user's running jobs. */
    int rank;              /* 0 to size - 1 */
    int size;              /* The number of ranks. */
    const char *root;      /* "host[:port]" of one daemon, the same on all ranks. Default: here. */
    const char *socket;    /* Default: $COLLD_SOCKET, or /run/colld/colld.sock. */
    const char *algorithm; /* Overrides the table. Default: $COLLD_ALGORITHM. */
    int timeout_ms;        /* For all ranks to join. Default: $COLLD_JOIN_TIMEOUT s, or 5 min. */
    bool has_fallback;     /* On all ranks or none: a call that the table leaves to `mpi` returns
                              COLLD_DECLINED. */
} colld_identity;

/* Returns when all ranks have joined. With `identity` NULL, reads COLLD_JOB, COLLD_RANK, COLLD_SIZE
 * and COLLD_ROOT, or if COLLD_RANK is not set, what srun, mpirun or mpiexec has set. */
colld_status colld_join(const colld_identity *identity, colld_group **world);

/* Completes what is outstanding, then frees the job's groups. It does not wait for other ranks to
 * leave. */
colld_status colld_leave(colld_group *world);

/* Writes what other nodes can use as `root` to reach the daemon at `socket` (NULL: the default).
 * The text is empty if that daemon has no key and so serves only its own node. */
enum { COLLD_ADDRESS_BYTES = 64 };
colld_status colld_daemon_address(const char *socket, char address[COLLD_ADDRESS_BYTES]);

/* Has a thread that is blocked in one of this job's calls run `hook`, to keep another library
 * moving: within 16 ms of when the call stops making headway, and then at gaps that grow from 1 to
 * 100 ms while the hook returns at once. It must not call colld. NULL removes it. */
colld_status colld_set_idle_hook(colld_group *world, void (*hook)(void *context), void *context);

/* Says whether the other library has work in hand. While it has, the hook also runs whenever the
 * thread finds nothing to do, and the thread sleeps for only 50 us at a time. */
colld_status colld_hurry_idle_hook(colld_group *world, bool hurry);

/* Groups */

/* These return -1 for NULL. A node is the ranks of one daemon. */
int colld_rank(const colld_group *group);
int colld_size(const colld_group *group);
int colld_node_count(const colld_group *group);

/* Numbers the job's nodes from 0, and gives a rank's, or -1 if there is no such rank. */
int colld_node(const colld_group *group, int rank);

/* Ranks that give the same color form a group, ordered by key and then by rank. A negative color
 * gets NULL. All ranks of `parent` call it. */
colld_status colld_group_split(colld_group *parent, int color, int key, colld_group **group);

/* All ranks of `parent` call it. It waits for none of them. */
colld_status colld_group_duplicate(colld_group *parent, colld_group **group);

/* A group of the listed ranks of `parent`, in that order. Only they need call it, and it waits for
 * none of them. A caller that is not listed gets NULL. */
colld_status colld_group_from_ranks(colld_group *parent, const int *ranks, int count,
                                    colld_group **group);

/* The same, but `name` tells apart the groups of one list, so ranks may make them in any order. A
 * parent takes each name once for a list. */
colld_status colld_group_named(colld_group *parent, const int *ranks, int count, uint64_t name,
                               colld_group **group);

/* Completes what is outstanding on the group, then frees it. */
colld_status colld_group_free(colld_group *group);

/* Faults
 *
 * Once a call has failed with anything but a bad argument, all later collectives on its group fail
 * too. The functions below still work on it. */

/* Fails each call that has not finished this long after it was made, on all ranks. The default, 0,
 * waits for a slow rank for ever. */
colld_status colld_set_deadline(colld_group *group, int milliseconds);

/* The group's collectives carry `label` from now on, and calls whose labels differ are a mismatch
 * however alike they are. It costs no time. The label is 0 at first. */
colld_status colld_set_label(colld_group *group, uint32_t label);

/* The failure that the group's next collective would meet, as far as it is known here. It waits for
 * nobody. */
colld_status colld_check(colld_group *group);

/* Fails every unfinished and future collective of the group on all its ranks, which see `reason`
 * (or NULL) in their errors. It may interrupt a call in another thread. */
colld_status colld_abort(colld_group *group, const char *reason);

/* Every rank that is left calls it, and all get the same answer: whether every rank of the group is
 * still there and gave `succeeded`. A rank that has skipped a collective must call colld_abort
 * first, or the others will wait for it there. */
colld_status colld_agree(colld_group *group, bool succeeded, bool *everywhere);

/* Every rank that is left calls it. It aborts `group`, and gives them all the same new group, in
 * their old order. Nothing writes to the old group's buffers once it has returned. A rank that dies
 * during the call may still be in the new group, whose calls then fail: shrink that again.
 *
 * Where nodes cannot reach each other, these two succeed on the larger side only. */
colld_status colld_shrink(colld_group *group, colld_group **survivors);

/* The rank in the world of a group's rank, or -1 if there is no such rank. */
int colld_world_rank(const colld_group *group, int rank);

/* Memory */

/* Memory that the daemon and the job's ranks on this node work on directly. It is aligned to 64
 * bytes, serves every group of the job, and lasts until colld_free, even past colld_leave. A forked
 * child does not inherit it. */
colld_status colld_alloc(colld_group *group, size_t bytes, void **memory);

/* NULL is accepted. Any other pointer that colld_alloc did not return is COLLD_ERR_INVALID. */
colld_status colld_free(void *memory);

/* Operations of the user's own */

/* One operand is `operand_bytes` long, or one element of the call's type if that is 0. A buffer is
 * cut only between operands. Operands keep their rank order unless `commutative`. */
colld_status colld_op_create(colld_reduce_fn *function, void *context, size_t operand_bytes,
                             bool commutative, colld_op *op);

/* Requests that use the operation are not affected. */
colld_status colld_op_free(colld_op op);

/* Collectives
 *
 * Buffers must not overlap, except that `in == out` asks for MPI's in-place form: `out` then holds
 * the input as well, and arguments that describe only `in` are ignored. At the root of a scatter
 * it leaves the root's block where it is. Arguments that MPI reads only at the root are ignored
 * elsewhere. Where a buffer has a block for each rank, `count` is the size of one block. */

colld_status colld_barrier(colld_group *group, colld_request **request);

colld_status colld_bcast(colld_group *group, void *buffer, size_t count, colld_type type, int root,
                         colld_request **request);

colld_status colld_reduce(colld_group *group, const void *in, void *out, size_t count,
                          colld_type type, colld_op op, int root, colld_request **request);

colld_status colld_allreduce(colld_group *group, const void *in, void *out, size_t count,
                             colld_type type, colld_op op, colld_request **request);

colld_status colld_gather(colld_group *group, const void *in, void *out, size_t count,
                          colld_type type, int root, colld_request **request);

colld_status colld_gatherv(colld_group *group, const void *in, size_t in_count, void *out,
                           const size_t *out_counts, const size_t *out_displacements,
                           colld_type type, int root, colld_request **request);

colld_status colld_scatter(colld_group *group, const void *in, void *out, size_t count,
                           colld_type type, int root, colld_request **request);

colld_status colld_scatterv(colld_group *group, const void *in, const size_t *in_counts,
                            const size_t *in_displacements, void *out, size_t out_count,
                            colld_type type, int root, colld_request **request);

colld_status colld_allgather(colld_group *group, const void *in, void *out, size_t count,
                             colld_type type, colld_request **request);

/* `in` holds counts[rank] elements. */
colld_status colld_allgatherv(colld_group *group, const void *in, void *out, const size_t *counts,
                              const size_t *displacements, colld_type type,
                              colld_request **request);

colld_status colld_alltoall(colld_group *group, const void *in, void *out, size_t count,
                            colld_type type, colld_request **request);

colld_status colld_alltoallv(colld_group *group, const void *in, const size_t *in_counts,
                             const size_t *in_displacements, void *out, const size_t *out_counts,
                             const size_t *out_displacements, colld_type type,
                             colld_request **request);

/* Each block has its own type, and its offset is in bytes. */
colld_status colld_alltoallw(colld_group *group, const void *in, const size_t *in_counts,
                             const size_t *in_offsets, const colld_type *in_types, void *out,
                             const size_t *out_counts, const size_t *out_offsets,
                             const colld_type *out_types, colld_request **request);

/* `in` holds the blocks back to back, and rank r gets counts[r] elements at the start of `out`. */
colld_status colld_reduce_scatter(colld_group *group, const void *in, void *out,
                                  const size_t *counts, colld_type type, colld_op op,
                                  colld_request **request);

colld_status colld_reduce_scatter_block(colld_group *group, const void *in, void *out, size_t count,
                                        colld_type type, colld_op op, colld_request **request);

/* COLLD_AVERAGE divides by the number of ranks that the result covers. */
colld_status colld_scan(colld_group *group, const void *in, void *out, size_t count,
                        colld_type type, colld_op op, colld_request **request);

/* Rank 0's output is left untouched. */
colld_status colld_exscan(colld_group *group, const void *in, void *out, size_t count,
                          colld_type type, colld_op op, colld_request **request);

/* Messages
 *
 * A receive takes the oldest message of its group that fits its source and tag, and a message goes
 * to the oldest receive that it fits. A send may wait for its receive. Both have the blocking,
 * nonblocking and persistent forms of a collective. */

enum { COLLD_ANY = -1 }; /* As the source or the tag of a receive. */

typedef struct colld_envelope {
    int source;
    int tag;
    size_t count;    /* The elements that came. */
    uint64_t number; /* How many messages the source had sent to this rank in this group before. */
} colld_envelope;

/* A tag is not negative. */
colld_status colld_send(colld_group *group, const void *in, size_t count, colld_type type,
                        int target, int tag, colld_request **request);

/* The message may be shorter than `count`; a longer one is COLLD_ERR_MISMATCH. `envelope` may be
 * NULL, and is otherwise written by the time that the request is complete. */
colld_status colld_recv(colld_group *group, void *out, size_t count, colld_type type, int source,
                        int tag, colld_envelope *envelope, colld_request **request);

/* Windows
 *
 * A window opens some memory of each rank to the others. An epoch runs from one fence to the next.
 * Its accesses take effect at some time during it, and their buffers belong to colld until it ends.
 * In one epoch an element may be read, or written by one put or get, or accumulated into.
 * Displacements are in elements of the access's type. An access outside the target's window, or
 * before the first fence, is COLLD_ERR_INVALID and does nothing.
 *
 * All ranks of the group make the window, call each fence and free it. Their sizes may differ. */

colld_status colld_window_create(colld_group *group, void *memory, size_t bytes,
                                 colld_window **window);

/* The memory is as from colld_alloc, is zeroed, and goes with the window. */
colld_status colld_window_allocate(colld_group *group, size_t bytes, void **memory,
                                   colld_window **window);

/* Ends the last epoch as a fence does, then frees the window even if that failed. */
colld_status colld_window_free(colld_window *window);

/* The size of a rank's part, or 0 if there is no such rank. */
size_t colld_window_bytes(const colld_window *window, int rank);

/* A collective of the window's group. When it returns, all of the epoch's accesses to this rank's
 * part have taken effect, and the buffers of its own accesses are free again. */
colld_status colld_fence(colld_window *window);

colld_status colld_put(colld_window *window, const void *in, size_t count, colld_type type,
                       int target, size_t displacement);

colld_status colld_get(colld_window *window, void *out, size_t count, colld_type type, int target,
                       size_t displacement);

/* target[i] = target[i] op in[i], for COLLD_REPLACE or a constant operation other than the average.
 * A target applies an epoch's accumulates by the rank of their origin, and then in the order in
 * which that made them, so the bits are the same on every run. */
colld_status colld_accumulate(colld_window *window, const void *in, size_t count, colld_type type,
                              colld_op op, int target, size_t displacement);

/* Requests
 *
 * A call that reports a request as complete returns its status and frees it, unless it is
 * persistent. NULL and a persistent request that is not running count as complete. */

colld_status colld_wait(colld_request *request);
colld_status colld_test(colld_request *request, bool *complete);

/* Sets the entries that it frees to NULL. Returns the first failure, after all are complete. */
colld_status colld_wait_all(colld_request **requests, size_t count);

/* Completes one running request and gives its index, or `count` if none is running. Sets the entry
 * to NULL if it frees it. The requests must belong to one job. */
colld_status colld_wait_any(colld_request **requests, size_t count, size_t *index);

/* A descriptor for poll that is readable while one of the job's requests has finished and has not
 * yet been reported as complete. Do not read or close it. */
colld_status colld_completion_fd(colld_group *group, int *fd);

/* Pouring
 *
 * A collective, send or receive on colld_pouring(group) adds its result to this rank's output, and
 * leaves this rank's input zero. That takes one pass over memory. It is for sums and data movement
 * of COLLD_FLOAT32 or COLLD_FLOAT64, not in place, and with no overlap between blocks. Each rank
 * chooses for itself. */
colld_group *colld_pouring(colld_group *group);

/* A bcast that pours the root's `in` into every rank's `out`, the root's too. Other ranks may match
 * it with colld_bcast. */
colld_status colld_spread(colld_group *group, void *in, void *out, size_t count, colld_type type,
                          int root, colld_request **request);

/* Persistent requests
 *
 * A nonblocking call on colld_persistent(group) checks and records its arguments, and starts
 * nothing. Each colld_start then runs it on what the buffers hold at that time:
 *
 *     colld_allreduce(colld_persistent(world), in, out, count, type, op, &request);
 *     colld_start(request);
 *     colld_wait(request);
 */
colld_group *colld_persistent(colld_group *group);
colld_status colld_start(colld_request *request);

/* Frees a request of any kind, after waiting for it if it is running. */
colld_status colld_request_free(colld_request *request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
