#include "client/idle_hook.h"

/* A timer that is due before the scheduler's own makes each sleep a third dearer. So the hook's
 * first run comes later for as long as waits end without it. */
#define IDLE_HOOK_NS NS_PER_MS
#define LONGEST_HOOK_GAP_NS (100 * NS_PER_MS)
/* A hook that comes back sooner than this had nothing to do, and then its runs grow rarer. */
#define BUSY_HOOK_NS (100 * NS_PER_US)
#define HURRIED_SLEEP_NS (NS_PER_MS / 20)
enum { MAX_HOOK_DOUBLINGS = 5 };

uint64_t idle_hook_run(struct job *job, struct hook_timer *timer) {
    void (*hook)(void *) = job->idle_hook;
    void *context = job->idle_context;
    if (!hook)
        return UINT64_MAX;
    uint64_t now = now_ns();
    if (job->hook_is_hurried) /* Then it runs in each pause. */
        return now + HURRIED_SLEEP_NS;
    if (timer->due_ns == 0) {
        job->hook_doublings = MIN(job->hook_doublings + 1, MAX_HOOK_DOUBLINGS);
        timer->latest_ns = timer->latest_ns ? timer->latest_ns : now + LONGEST_HOOK_GAP_NS;
        timer->due_ns = MIN(now + (IDLE_HOOK_NS << (job->hook_doublings - 1)), timer->latest_ns);
    }
    if (now < timer->due_ns)
        return timer->due_ns;
    job->hook_doublings = 0;
    job_unlock(job);
    hook(context);
    uint64_t gap = now_ns() - now > BUSY_HOOK_NS ? 0 : timer->gap_ns + timer->gap_ns / 2;
    gap = MIN(MAX(gap, IDLE_HOOK_NS), LONGEST_HOOK_GAP_NS);
    job_lock(job);
    *timer = (struct hook_timer){now + gap, now + LONGEST_HOOK_GAP_NS, gap};
    return timer->due_ns;
}
