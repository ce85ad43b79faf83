#include "library.h"

#include <colld.h>
#include <stdio.h>
#include <stdlib.h>

static colld_group *world;
static colld_window *window;

static void check(colld_status status) {
    if (status == COLLD_OK)
        return;
    fprintf(stderr, "%s\n", colld_last_error());
    exit(EXIT_FAILURE);
}

int library_start(void *memory, size_t bytes) {
    check(colld_join(NULL, &world));
    check(colld_window_create(world, memory, bytes, &window));
    library_fence();
    return colld_rank(world);
}

void library_stop(void) {
    check(colld_window_free(window));
    check(colld_leave(world));
}

void library_send(const void *data, size_t bytes, int target) {
    check(colld_send(world, data, bytes, COLLD_BYTE, target, 0, NULL));
}

void library_receive(void *data, size_t bytes, int source) {
    check(colld_recv(world, data, bytes, COLLD_BYTE, source, 0, NULL, NULL));
}

void library_put(const double *data, size_t count, int target, size_t at) {
    check(colld_put(window, data, count, COLLD_FLOAT64, target, at));
}

void library_get(double *data, size_t count, int target, size_t at) {
    check(colld_get(window, data, count, COLLD_FLOAT64, target, at));
}

void library_add(const double *data, size_t count, int target, size_t at) {
    check(colld_accumulate(window, data, count, COLLD_FLOAT64, COLLD_SUM, target, at));
}

void library_fence(void) {
    check(colld_fence(window));
}
