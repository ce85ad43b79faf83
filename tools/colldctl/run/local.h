/* A job on this machine, from the start of its daemons to the exit of its last rank. */
#pragma once

/* Work for supervise, on a struct job_options. Returns the job's exit status. */
int local_run(const void *options);
