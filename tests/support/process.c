#include "tests/support/process.h"

#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* cmocka catches these, and in a child would go on to run the remaining tests. */
static struct {
    int number;
    struct sigaction original;
} faults[] = {{.number = SIGSEGV},
              {.number = SIGBUS},
              {.number = SIGILL},
              {.number = SIGFPE},
              {.number = SIGSYS}};

__attribute__((constructor)) static void remember_fault_handlers(void) {
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        sigaction(faults[i].number, NULL, &faults[i].original);
}

void nap(void) {
    usleep(1000);
}

static void die_with(pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
}

pid_t process_fork(void) {
    pid_t parent = getpid();
    fflush(NULL);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid > 0)
        return pid;

    die_with(parent);
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        sigaction(faults[i].number, &faults[i].original, NULL);
    setenv("CMOCKA_TEST_ABORT", "1", true);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return 0;
}

void process_become(uid_t user) {
    pid_t parent = getppid();
    assert_int_equal(setgroups(0, NULL), 0);
    assert_int_equal(setgid(user), 0);
    assert_int_equal(setuid(user), 0);
    /* A change of user clears both. */
    prctl(PR_SET_DUMPABLE, 1);
    die_with(parent);
}

bool process_has_ended(pid_t pid, int *wait_status) {
    return waitpid(pid, wait_status, WNOHANG) == pid;
}

int process_wait(pid_t pid) {
    int wait_status;
    for (uint64_t deadline = now_ns() + PATIENCE_NS; !process_has_ended(pid, &wait_status); nap())
        if (now_ns() > deadline)
            kill(pid, SIGKILL);
    return wait_status;
}

void process_kill(pid_t pid) {
    assert_true(pid > 0);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

const char *process_describe_end(int wait_status) {
    static char text[64];
    if (WIFEXITED(wait_status))
        snprintf(text, sizeof text, "exited with status %d", WEXITSTATUS(wait_status));
    else
        snprintf(text, sizeof text, "ended on SIG%s", sigabbrev_np(WTERMSIG(wait_status)));
    return text;
}
