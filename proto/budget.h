/* How much of the daemon's address space one user's shared memory may take. Any thread may use it.
 */
#pragma once

#include "proto/base.h"

#include <stdatomic.h>

#define BUDGET_BYTES (UINT64_C(16) << 40)

/* The kernel also limits the number of mappings, so a small one is charged as this much. */
#define LEAST_CHARGE_BYTES (512 * MIB)

/* All zeros is a full budget. NULL is an endless one. */
struct budget {
    _Atomic uint64_t spent;
};

static inline void budget_give_back(struct budget *budget, uint64_t bytes) {
    if (budget)
        budget->spent -= MAX(bytes, LEAST_CHARGE_BYTES);
}

static inline bool budget_take(struct budget *budget, uint64_t bytes) {
    uint64_t charge = MAX(bytes, LEAST_CHARGE_BYTES);
    if (!budget || atomic_fetch_add(&budget->spent, charge) + charge <= BUDGET_BYTES)
        return true;
    budget_give_back(budget, bytes);
    return false;
}
