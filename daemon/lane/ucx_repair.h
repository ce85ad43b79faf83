/* Works round a fault of UCX 1.13, which Debian 12 ships: if a peer is lost while the reply to its
 * first message is still queued, a mistaken assertion aborts the process. UCX removed it in its
 * pull request 8175. */
#pragma once

/* Call it before any worker exists. */
void ucx_repair_prepare(void);
