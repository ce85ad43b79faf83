/* What the journal adds to a call: the work of client/journal.h, over and over. */
#include "proto/journal.h"

#include <stdio.h>

enum { CALLS = 1 << 20, ROUNDS = 9 };

static struct journal journal;
static struct journal_record request;

static __attribute__((noinline)) void note_call(uint64_t number) {
    request =
        (struct journal_record){journal_ticks(), .number = number, .bytes = 8, .peer = NO_PEER};
    uint64_t place = journal_begin(&journal, &request);
    __asm__ volatile("" ::: "memory");
    struct journal_record *record = journal_find(&journal, place);
    record->flags = RECORD_CAME_LAST;
    record->ended = journal_ticks();
    record->algorithm = NODE_LOCAL;
}

static double time_calls_ns(void) {
    uint64_t began_ns = now_ns();
    for (uint64_t call = 0; call < CALLS; call++)
        note_call(call);
    return (double)(now_ns() - began_ns) / CALLS;
}

int main(void) {
    double best_ns = 1e9;
    for (int round = 0; round < ROUNDS; round++)
        best_ns = MIN(best_ns, time_calls_ns());
    printf("%.1f ns a call\n", best_ns);
}
