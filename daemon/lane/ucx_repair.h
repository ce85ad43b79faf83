/* Works round two faults of UCX 1.13, which Debian 12 ships. An assertion aborts the process if a
 * peer is lost while a connection's first message is being sent, or while the reply to the peer's
 * is still queued. UCX removed the second in its pull request 8175. */
#pragma once

/* Call it before any worker exists. */
void ucx_repair_prepare(void);
