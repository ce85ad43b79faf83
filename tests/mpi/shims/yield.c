/* MPICH polls without ever yielding, so with more ranks than cores each message would take a time
 * slice. Preloaded, this yields whenever UCX has found nothing. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*_Atomic real)(void *);
    if (!real)
        real = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress");
    unsigned events = real(worker);
    if (events == 0)
        sched_yield();
    return events;
}
