/* `colldctl run --agent`: runs one host's ranks for a launcher, which takes all decisions. */
#pragma once

/* Work for supervise. It talks to the launcher on stdin and stdout. */
int agent_run(const void *unused);
