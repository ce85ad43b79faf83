/* Child processes that never outlive the test, and waits that never last for ever. */
#pragma once

#include "tests/support/rows.h"

#include <sys/types.h>

enum { USER_NOBODY = 65534 };

/* Long enough for a sanitized build on a busy machine. Only a test that fails waits it out. */
#define PATIENCE_NS (60 * NS_PER_S)

/* Polls until `condition` holds, and fails the test if it never does. */
#define AWAIT(condition)                                                    \
    for (uint64_t give_up_ns = now_ns() + PATIENCE_NS; !(condition); nap()) \
        if (now_ns() > give_up_ns)                                          \
    fail_msg("gave up waiting until %s", #condition)

/* Sleeps for a millisecond. */
void nap(void);

/* Like fork. The child dies with the calling thread, and a failed assertion in it aborts it. */
pid_t process_fork(void);

/* Makes a child of root another user. */
void process_become(uid_t user);

/* Reaps the child if it has ended, without waiting. */
bool process_has_ended(pid_t pid, int *wait_status);

/* Returns the child's wait status. One that outlasts our patience is killed. */
int process_wait(pid_t pid);

/* Kills and reaps the child. */
void process_kill(pid_t pid);

/* Such as "exited with status 1". The text lasts until the next call. */
const char *process_describe_end(int wait_status);
