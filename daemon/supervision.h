/* What systemd is told. Under anything else these do nothing. */
#pragma once

/* Says that the daemon is ready, and from then on that its main loop still turns. */
void supervision_start(const char *summary);
void supervision_stop(void);
