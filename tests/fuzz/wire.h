/* Stands in for UCX between lanes in one thread. A message stays on the wire until the fuzzer
 * delivers it, and its data is read only then, which is as late as UCX may read it. */
#pragma once

#include "daemon/lane/lane.h"

struct packet {
    struct transport *to;
    struct header header;
    const void *data;
    size_t bytes;
};

/* Writes the address by which others reach the lane. */
void wire_address(struct lane *lane, struct card *card);

/* The oldest message but `skip`, counting round, or NULL if there is none. */
const struct packet *wire_peek(size_t skip);

/* Tells the sender that it has gone, and takes it off the wire. */
void wire_retire(const struct packet *packet);
