/* A job on several hosts, each with an agent. No rank starts until all hosts are ready. */
#pragma once

/* Work for supervise, on a struct job_options. Returns the job's exit status. */
int remote_run(const void *options);
