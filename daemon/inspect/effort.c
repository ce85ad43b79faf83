#include "daemon/inspect/effort.h"

#include "daemon/quota.h"

enum { PRICE = 4 }; /* Each nanosecond of work takes this many to pay off. */
#define CREDIT_TO_START_NS (100 * NS_PER_MS)
#define CREDIT_TO_FINISH_NS (600 * NS_PER_MS)

/* By the thread's own clock, so that a user does not pay for a crowded node. */
uint64_t effort_begin(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec;
}

void effort_end(uint32_t asker, uint64_t began_ns) {
    struct quota *quota = quota_of(asker);
    uint64_t spent_ns = effort_begin() - began_ns;
    quota->paid_off_ns = MAX(quota->paid_off_ns, now_ns() - spent_ns) + PRICE * spent_ns;
}

static uint64_t debt_beyond(uint32_t asker, uint64_t credit_ns) {
    uint64_t limit_ns = now_ns() + credit_ns;
    return MAX(quota_of(asker)->paid_off_ns, limit_ns) - limit_ns;
}

uint64_t effort_delay_ns(uint32_t asker) {
    return debt_beyond(asker, CREDIT_TO_START_NS);
}

bool effort_is_spent(uint32_t asker) {
    return debt_beyond(asker, CREDIT_TO_FINISH_NS) > 0;
}
