/* Starts processes, reports what happens to them, and sees that none is left behind.
 *
 * A process cannot clean up after its own SIGKILL, so the work is done in a child, the supervisor.
 * The process that the user started only relays signals to it. */
#pragma once

#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Runs `work` in the supervisor, then kills all of its descendants. Returns what `work` returned.
 * The other functions are for `work` to call. */
int supervise(int (*work)(const void *context), const void *context);

enum { NO_INPUT = -1 };

struct start_options {
    int input; /* The descriptors that become its stdin and stdout. */
    int output;
    bool in_background; /* Out of reach of the terminal's signals. */
};

/* The child inherits the environment and stderr. Returns -1 with errno set if the program cannot be
 * run. */
pid_t supervisor_start(char *const argv[], struct start_options options);

/* Where colldctl is installed. Returns an exit status, having explained a failure. */
int supervisor_find_self(char path[PATH_MAX]);

/* Once the foreground children are started, this lets the supervisor outlive a SIGKILL to their
 * process group. */
void supervisor_leave_foreground(void);

struct event {
    enum {
        EVENT_DEADLINE,
        EVENT_EXIT,      /* Of any descendant, not only those started here. */
        EVENT_SIGNAL,    /* One that is meant for the job. */
        EVENT_ABANDONED, /* The user's process has been killed. */
        EVENT_READY,     /* A descriptor that was polled. */
    } kind;
    pid_t pid;
    int wait_status;
    int signal;
    bool from_terminal; /* The foreground children have had the signal already. */
};

#define NO_DEADLINE UINT64_MAX

/* The deadline is on the clock of now_ns. */
struct event supervisor_wait(uint64_t deadline_ns);

/* Also waits for `count` descriptors, as poll does. `watched` needs room for one more. */
struct event supervisor_poll(uint64_t deadline_ns, struct pollfd *watched, size_t count);

/* The status that a shell would report, and words for it: "exited with status 3". */
int exit_status_of(int wait_status);
struct exit_text {
    char text[80];
};
struct exit_text exit_describe(int wait_status);
