#include "client/watch.h"

#include "client/group.h"
#include "client/pairs/pair_calls.h"
#include "client/progress.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>

/* For the node that is waited for to say which rank it is. */
#define INQUIRY_NS (500 * NS_PER_MS)

/* Time counts only as it is watched: if this process was stopped too, the daemon has missed
 * nothing. */
static bool has_lost_pulse(struct job *job) {
    const struct hall *hall = job->premises.hall;
    uint32_t pulse = hall->pulse;
    job->pulseless_ns = pulse == job->last_pulse ? job->pulseless_ns + job->watch_interval_ns : 0;
    job->last_pulse = pulse;
    return job->pulseless_ns + 2 * WATCH_INTERVAL_NS > hall->timeout_ms * NS_PER_MS;
}

static void watch_daemon(struct job *job) {
    struct pollfd socket = {.fd = job->socket, .events = POLLRDHUP};
    if (job->daemon_lost.status != COLLD_OK)
        return;
    if (poll(&socket, 1, 0) == 1)
        error_set(&job->daemon_lost, COLLD_ERR_NO_DAEMON,
                  "this node's daemon has stopped; see its log, then restart colld and the job");
    else if (has_lost_pulse(job))
        error_set(&job->daemon_lost, COLLD_ERR_NO_DAEMON,
                  "this node's daemon does not answer; check colld, then restart the job");
    else
        return;
    shutdown(job->socket, SHUT_RDWR);
    progress_fail_job(job, &job->daemon_lost);
}

static void watch_deadline(struct group *group, uint64_t now) {
    struct colld_request *request = STAILQ_FIRST(&group->running);
    if (!request->deadline_ns || now < request->deadline_ns)
        return;
    if (!request->overdue) {
        request->overdue = true;
        request->deadline_ns = now + INQUIRY_NS;
        group_notify(group, &(struct attach_request){.kind = ATTACH_GROUP_OVERDUE,
                                                     .operation = request->number});
        return;
    }
    struct error why;
    error_set(
        &why, COLLD_ERR_TIMEOUT,
        "the deadline of rank %u on %s has passed while a rank or the network was stalled; see "
        "colldctl status on the job's nodes, or raise the deadline",
        group->rank, group_charter(group)->head->host);
    progress_fail_group(group, request->number, &why);
}

void watch_job(struct job *job) {
    uint64_t now = now_ns();
    if (now < job->next_watch_ns)
        return;
    job->next_watch_ns = now + job->watch_interval_ns;
    watch_daemon(job);
    /* A request that the daemon has finished is not overdue, however late it is looked at. */
    while (progress_job(job, EFFORT_LIGHT) == OUTCOME_WORKED)
        continue;
    struct group *group;
    LIST_FOREACH (group, &job->busy, among_busy)
        watch_deadline(group, now);
    pair_calls_watch(job, now);
}
