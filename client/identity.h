/* Who this rank is, from the caller or the environment. */
#pragma once

#include "colld.h"
#include "proto/attach.h"

/* `identity` may be NULL. */
colld_status identity_read(const colld_identity *identity, struct attach_join *join,
                           struct error *error);

/* Adds to the error of a join what to do about it, if the launcher's choice of root is the cause.
 */
void identity_add_advice(const colld_identity *identity, struct error *error);
