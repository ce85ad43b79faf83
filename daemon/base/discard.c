#include "daemon/base/discard.h"

#include "daemon/base/alloc.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_THREADS = 64, INTERRUPT_NS = 1000 * 1000 };

struct litter {
    int socket;
    STAILQ_ENTRY(litter) next;
};

static struct {
    pthread_mutex_t lock;
    STAILQ_HEAD(, litter) queue;
    unsigned threads;
} bin = {PTHREAD_MUTEX_INITIALIZER, STAILQ_HEAD_INITIALIZER(bin.queue), 0};

enum next_message discard_peek(int socket) {
    struct msghdr header = {0};
    if (recvmsg(socket, &header, MSG_PEEK | MSG_DONTWAIT) < 0)
        return errno == EAGAIN ? NEXT_NOT_YET : NEXT_UNREADABLE;
    return header.msg_flags & MSG_CTRUNC ? NEXT_BRINGS_FILES : NEXT_HARMLESS;
}

/* Credentials come with every message, which tells an empty one from the end. They leave no room
 * for descriptors. */
static bool drain_unless_files_come(int socket) {
    int on = 1;
    shutdown(socket, SHUT_RDWR);
    if (setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0)
        return false;
    for (;;) {
        char control[CMSG_SPACE(sizeof(struct ucred))];
        struct msghdr header = {.msg_control = control, .msg_controllen = sizeof control};
        ssize_t got = recvmsg(socket, &header, MSG_PEEK | MSG_DONTWAIT);
        if (got < 0 && errno == ECONNRESET)
            continue;
        if (got < 0 || header.msg_flags & MSG_CTRUNC)
            return got < 0 && errno == EAGAIN;
        if (header.msg_controllen == 0)
            return true;
        recv(socket, NULL, 0, MSG_DONTWAIT);
    }
}

/* With none left, the thread is counted out. */
static struct litter *take_litter(void) {
    pthread_mutex_lock(&bin.lock);
    struct litter *litter = STAILQ_FIRST(&bin.queue);
    if (litter)
        STAILQ_REMOVE_HEAD(&bin.queue, next);
    else
        bin.threads--;
    pthread_mutex_unlock(&bin.lock);
    return litter;
}

static void on_interrupt(int number) {
    (void)number;
}

/* A signal ends a socket's lingering or a terminal's draining, so the threads cannot be used up. */
static void *close_litter(void *unused) {
    struct sigevent interrupt = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    interrupt._sigev_un._tid = gettid();
    timer_t timer;
    bool is_timed = timer_create(CLOCK_MONOTONIC, &interrupt, &timer) == 0;
    if (is_timed)
        timer_settime(timer, 0, &(struct itimerspec){{0, INTERRUPT_NS}, {0, INTERRUPT_NS}}, NULL);
    for (struct litter *litter; (litter = take_litter()); free(litter))
        close(litter->socket);
    if (is_timed)
        timer_delete(timer);
    return unused;
}

static bool start_thread(void) {
    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool started = pthread_create(&thread, &attributes, close_litter, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* If no thread can be started, the socket waits for the next that can. */
void discard_socket(int socket) {
    if (drain_unless_files_come(socket)) {
        close(socket);
        return;
    }
    struct litter *litter = must_allocate(1, sizeof *litter);
    litter->socket = socket;
    pthread_mutex_lock(&bin.lock);
    STAILQ_INSERT_TAIL(&bin.queue, litter, next);
    if (bin.threads < MAX_THREADS && start_thread())
        bin.threads++;
    pthread_mutex_unlock(&bin.lock);
}
