#include "tools/colldctl/doctor/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_THREADS = 64 };

struct pile {
    void (*work)(void *item);
    char *items;
    size_t count;
    size_t item_bytes;
    _Atomic size_t taken;
};

static void *work_off(void *argument) {
    struct pile *pile = argument;
    for (size_t i; (i = pile->taken++) < pile->count;)
        pile->work(pile->items + i * pile->item_bytes);
    return NULL;
}

void in_parallel(void (*work)(void *item), void *items, size_t count, size_t item_bytes) {
    struct pile pile = {work, items, count, item_bytes, 0};
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < count && started < MAX_THREADS &&
           pthread_create(&threads[started], NULL, work_off, &pile) == 0)
        started++;
    work_off(&pile);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
