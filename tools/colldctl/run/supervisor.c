#include "tools/colldctl/run/supervisor.h"

#include "tools/colldctl/cli.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_ABANDONED SIGRTMIN

/* These stay blocked and are taken one at a time, so there are no handlers. */
static sigset_t awaited;
static int signal_fd; /* Readable while one is pending. */

static void block_signals(void) {
    const int always[] = {SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD, SIGNAL_ABANDONED};
    sigemptyset(&awaited);
    for (size_t i = 0; i < ARRAY_LEN(always); i++)
        sigaddset(&awaited, always[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* As under nohup. */
        sigaddset(&awaited, SIGHUP);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);

    /* Printing a message must neither end nor stop the supervisor. */
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGTTOU);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
}

/* Like fork, but the child gets `signal` when its parent dies. */
static pid_t fork_tied(int signal) {
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, signal) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

static bool came_from_terminal(const siginfo_t *info) {
    if (info->si_code == SI_QUEUE)
        return info->si_value.sival_int != 0;
    return info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

static int relay_signals(pid_t supervisor) {
    int wait_status = 0;
    while (waitpid(supervisor, &wait_status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD)
            sigqueue(supervisor, info.si_signo,
                     (union sigval){.sival_int = came_from_terminal(&info)});
    }
    return exit_status_of(wait_status);
}

/* Returns whether there were any. waitpid tells our own children from all other processes. */
static bool kill_children(void) {
    bool found = false;
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        pid_t reaped = pid > 0 ? waitpid(pid, NULL, WNOHANG) : -1;
        if (reaped == 0 && kill(pid, SIGKILL) == 0)
            reaped = waitpid(pid, NULL, 0);
        found |= reaped > 0;
    }
    closedir(processes);
    return found;
}

/* Otherwise a descriptor of ours could be taken for the job's input or output. */
static void fill_closed_streams(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int supervise(int (*work)(const void *context), const void *context) {
    fill_closed_streams();
    block_signals();
    signal_fd = signalfd(-1, &awaited, SFD_CLOEXEC);
    pid_t supervisor = signal_fd < 0 ? -1 : fork_tied(SIGNAL_ABANDONED);
    if (supervisor < 0)
        return cli_fail("cannot start a process (%s)", strerror(errno));
    if (supervisor > 0)
        return relay_signals(supervisor);

    prctl(PR_SET_NAME, "job-supervisor"); /* So that "killall -9 colldctl" spares it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int status = work(context);
    while (kill_children()) /* Each round makes the next generation our children. */
        continue;
    exit(status);
}

/* Returns only on failure. */
static void become(char *const argv[], struct start_options options) {
    sigset_t blocked;
    sigemptyset(&blocked);
    if (options.in_background) {
        setpgid(0, 0);
        sigaddset(&blocked, SIGTTOU);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    int input = options.input == NO_INPUT ? open("/dev/null", O_RDONLY | O_CLOEXEC) : options.input;
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(options.output, STDOUT_FILENO) >= 0)
        execvp(argv[0], argv);
}

pid_t supervisor_start(char *const argv[], struct start_options options) {
    int verdict[2]; /* Carries the child's errno, or is closed by a successful exec. */
    if (pipe2(verdict, O_CLOEXEC) != 0)
        return -1;
    pid_t child = fork_tied(SIGKILL);
    if (child == 0) {
        become(argv, options);
        _exit(write(verdict[1], &errno, sizeof errno) < 0);
    }
    int cause = errno;
    close(verdict[1]);
    if (read(verdict[0], &cause, sizeof cause) > 0)
        child = -1;
    close(verdict[0]);
    errno = cause;
    return child;
}

int supervisor_find_self(char path[PATH_MAX]) {
    if (!realpath("/proc/self/exe", path))
        return cli_fail("cannot tell where colldctl is installed (%s)", strerror(errno));
    return EXIT_SUCCESS;
}

void supervisor_leave_foreground(void) {
    setpgid(0, 0);
}

static bool reap(pid_t which, struct event *event) {
    event->kind = EVENT_EXIT;
    event->pid = waitpid(which, &event->wait_status, WNOHANG);
    return event->pid > 0;
}

struct event supervisor_poll(uint64_t deadline_ns, struct pollfd *watched, size_t count) {
    /* One SIGCHLD may stand for several exits. It names the first, which waitpid cannot tell. */
    static bool more_may_have_exited;
    for (;;) {
        struct event event = {0};
        if (more_may_have_exited && reap(-1, &event))
            return event;
        more_may_have_exited = false;

        uint64_t now = now_ns();
        if (now >= deadline_ns)
            return (struct event){.kind = EVENT_DEADLINE};
        struct timespec patience = {(time_t)((deadline_ns - now) / NS_PER_S),
                                    (long)((deadline_ns - now) % NS_PER_S)};
        watched[count] = (struct pollfd){.fd = signal_fd, .events = POLLIN};
        if (ppoll(watched, count + 1, &patience, NULL) > 0 && !watched[count].revents)
            return (struct event){.kind = EVENT_READY};
        siginfo_t info;
        int signal = sigtimedwait(&awaited, &info, &(struct timespec){0});
        if (signal == SIGNAL_ABANDONED)
            return (struct event){.kind = EVENT_ABANDONED};
        if (signal > 0 && signal != SIGCHLD)
            return (struct event){
                .kind = EVENT_SIGNAL, .signal = signal, .from_terminal = came_from_terminal(&info)};
        more_may_have_exited = signal == SIGCHLD;
        if (more_may_have_exited && reap(info.si_pid, &event))
            return event;
    }
}

struct event supervisor_wait(uint64_t deadline_ns) {
    return supervisor_poll(deadline_ns, &(struct pollfd){0}, 0);
}

int exit_status_of(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

struct exit_text exit_describe(int wait_status) {
    struct exit_text words;
    if (WIFSIGNALED(wait_status))
        snprintf(words.text, sizeof words.text, "was ended by signal %d (%s)",
                 WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
    else
        snprintf(words.text, sizeof words.text, "exited with status %d", WEXITSTATUS(wait_status));
    return words;
}
