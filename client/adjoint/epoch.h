/* The accesses of one epoch, as both their origins and their targets see them.
 *
 * Every access moves a piece from where it is read to where it is written. Once each rank knows the
 * pieces at its end, a derivative of the whole epoch is one alltoallv. It needs no second window
 * and no fence, and its sums have the same bits on every run. */
#pragma once

#include "client/adjoint/record.h"

struct epoch;

enum access_kind { ACCESS_OVERWRITE, ACCESS_ADD, ACCESS_GET };

/* Ranks send it as it is, and compare it as bytes. */
struct access {
    uint64_t displacement;
    uint64_t count;
    int32_t target;
    uint16_t kind;
    uint16_t type;
};

/* All ranks call it, each with the accesses that it has made. The epoch has one reference. */
colld_status epoch_create(colld_ad *ad, const struct access *accesses, size_t count,
                          struct epoch **epoch);

struct epoch *epoch_hold(struct epoch *epoch);

/* NULL is accepted. */
void epoch_release(struct epoch *epoch);

size_t epoch_bytes(const struct epoch *epoch);

/* Those that this rank made. */
const struct access *epoch_accesses(const struct epoch *epoch, size_t *count);

/* All ranks call it. `buffers` has an entry for each of this rank's accesses. */
colld_status epoch_run(const struct epoch *epoch, colld_ad *ad, enum mode mode,
                       void *const *buffers, void *window);
