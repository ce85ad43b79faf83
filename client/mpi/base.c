#include "client/mpi/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool is_threaded = true;

void await_stderr(void) {
    fflush(stderr);
    int unread = 0;
    for (int ms = 0; ms < 1000 && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0; ms++)
        usleep(1000);
}

void die(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "colld: %s\n", text);
    fflush(NULL);
    await_stderr();
    _exit(EXIT_FAILURE); /* The program's exit handlers might call MPI. */
}

void *record_create(size_t bytes) {
    void *record = calloc(1, bytes);
    if (!record)
        die("out of memory");
    return record;
}
