/* The page of metrics, in Prometheus's text format. It has totals only: no label comes from a job,
 * a user or a peer, so anyone may read it and its size is bounded. */
#pragma once

#include <event2/buffer.h>

void metrics_write(struct evbuffer *page);
