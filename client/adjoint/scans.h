/* The derivatives of scan and exscan. The weights are ready. */
#pragma once

#include "client/adjoint/collective.h"

/* Only for a record with weights. */
colld_status scan_tangent(const struct collective_record *record, const void *in, void *out);

/* The adjoint of an average has been divided. */
colld_status scan_reverse(const struct collective_record *record, void *in, void *out);
