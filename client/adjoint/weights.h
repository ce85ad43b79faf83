/* How much each of this rank's operands counts in a product, min or max.
 *
 * In a product, its weight is the product of the other ranks' operands, which takes no division. In
 * a min or max, it is 1 if the operand wins, and otherwise 0. A scan counts the lower ranks only,
 * and for a product keeps the operands too, as `factors`.
 *
 * The recorded call only copies its operands into `weights`, so it communicates no more than the
 * plain call, and need not block. The first derivative replaces them. */
#pragma once

#include "client/adjoint/collective.h"

/* All ranks call it. */
colld_status weights_prepare(struct collective_record *record);
