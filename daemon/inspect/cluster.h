/* Finds the daemons that this one has links to, and those that they have links to, and so on. */
#pragma once

#include "daemon/inspect/inquiry.h"

/* The report lists them as "daemons". */
void cluster_pursue(struct inquiry *inquiry);

/* This daemon's answer. */
void cluster_write_self(bool with_peers, struct evbuffer *out);
