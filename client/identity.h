/* Who this rank is, from the caller or the environment. */
#pragma once

#include "colld.h"
#include "proto/attach.h"

/* `identity` may be NULL. */
colld_status identity_read(const colld_identity *identity, struct attach_join *join,
                           struct error *error);
