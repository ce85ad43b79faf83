/* Two builds that disagree on a layout would hang rather than fail, so this keeps count. */
#include "proto/attach.h"
#include "proto/board.h"
#include "proto/charter.h"
#include "proto/hall.h"

#define LAYOUT_BYTES                                                                     \
    (sizeof(struct attach_request) + sizeof(struct attach_reply) + sizeof(struct hall) + \
     sizeof(struct charter_head) + sizeof(struct board_head) + sizeof(struct ring_entry))

_Static_assert(PROTOCOL_VERSION == 5 && LAYOUT_BYTES == 440496 && ENTRY_FLAG_BITS == 7,
               "a shared layout has changed: raise PROTOCOL_VERSION, and update the numbers here");
