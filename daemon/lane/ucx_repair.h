/* Keeps UCX from aborting the process when a TCP connection breaks, by replacing some of its calls.
 *
 * UCX deals soundly with a receive that fails, but not with a send: it completes a half-sent
 * message twice, and uses endpoints that it has just closed. So no send fails. Its socket is shut
 * down instead, and UCX finds that out when it next receives. Nor does a connect fail at once,
 * which would leak the socket: UCX is told that it is under way, and then finds it unconnected.
 *
 * UCX 1.13, which Debian 12 ships, also aborts if a peer is lost while the reply to its first
 * message is queued. UCX removed that in its pull request 8175. */
#pragma once

/* Call it before any worker exists. */
void ucx_repair_prepare(void);
