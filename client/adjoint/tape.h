/* The tape's side of sessions and recorded calls. */
#pragma once

#include "client/adjoint/record.h"

void tape_attach(colld_tape *tape, colld_ad *ad);
void tape_detach(colld_ad *ad);

/* Where a record goes: to the user, or on the tape. It is made ready before the call communicates,
 * so that nothing can fail afterwards. */
struct delivery {
    colld_record *record;
    colld_record **to_user;
    struct entry *to_tape;
};

/* They take the record, even if they fail. The buffers hold the call's values. */
colld_status delivery_init(struct delivery *delivery, colld_record *record, colld_record **to_user,
                           const void *in, const void *out);

struct origin_buffer {
    const void *values;
    size_t bytes;
};

colld_status delivery_init_epoch(struct delivery *delivery, colld_record *record,
                                 colld_record **to_user, const void *window,
                                 const struct origin_buffer *buffers, size_t count);

/* Hands over the record if its call has succeeded, or else frees it. Returns `status`. */
colld_status delivery_finish(struct delivery *delivery, colld_status status);
