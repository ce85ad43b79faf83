#include "client/drive.h"

#include "client/deputy.h"
#include "client/idle_hook.h"
#include "client/pairs/pair_calls.h"
#include "client/pairs/pairs.h"
#include "client/progress.h"
#include "client/watch.h"
#include "proto/patience.h"

#include <sched.h>

void drive_doze(struct job *job, uint32_t sleeper, uint64_t deadline_ns) {
    struct hall *hall = job->premises.hall;
    uint32_t rings = hall_rings(hall);
    hall_announce(hall, sleeper);
    if (progress_job(job, EFFORT_FULL) != OUTCOME_IDLE)
        return;
    deadline_ns = MIN(deadline_ns, job->next_watch_ns);
    job_unlock(job);
    hall_sleep(hall, sleeper, rings, deadline_ns);
    job_lock(job);
    watch_job(job);
}

static uint32_t count_on_this_core(const _Atomic int16_t *hints, uint32_t count) {
    int16_t cpu = hall_own_cpu();
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += hall_cpu(&hints[i]) == cpu;
    return found;
}

/* Yielding does not give a lane the core. The scheduler accounts the daemon in another group, and
 * lets ranks that yield go on until they have had as much time as it has. Nor does it part two
 * ranks that share a core while another is idle, as a wake-up does. */
static enum temper choose_temper(const struct job *job) {
    const struct hall *hall = job->premises.hall;
    bool crowded = hall_is_crowded(hall);
    const struct group *group = LIST_FIRST(&job->busy);
    const struct colld_request *request = group ? STAILQ_FIRST(&group->running) : NULL;
    bool waits_far = request
                         ? request != group->unposted && !recipe_is_local(&request->order.recipe)
                         : pair_calls_wait_far(job);
    if (waits_far && (crowded || count_on_this_core(hall->lane_cpus, job->lane_count) > 0))
        return TEMPER_SLEEP;
    if (crowded)
        return TEMPER_YIELD;
    return count_on_this_core(hall->rank_cpus, job->local_ranks) > 1 ? TEMPER_SLEEP : TEMPER_SPIN;
}

static bool pause_unlocked(struct job *job, struct patience *patience) {
    enum temper temper = choose_temper(job);
    void (*hook)(void *) = job->hook_is_hurried ? job->idle_hook : NULL;
    void *context = job->idle_context;
    job_unlock(job);
    if (hook)
        hook(context);
    bool patient = patience_pause(patience, temper);
    job_lock(job);
    return patient;
}

/* A mutex is not fair: without this, a long call would keep other threads out until its end. */
void drive_let_others_in(struct job *job) {
    if (job->contenders == 0)
        return;
    job_unlock(job);
    while (job->contenders > 0)
        sched_yield();
    job_lock(job);
}

/* With no request to go by, the oldest of a busy group stands for what is waited for. */
static void note_awaited(struct job *job, const struct colld_request *request) {
    if (!request && !LIST_EMPTY(&job->busy))
        request = STAILQ_FIRST(&LIST_FIRST(&job->busy)->running);
    if (!request && !LIST_EMPTY(&job->talking))
        request = TAILQ_FIRST(&LIST_FIRST(&job->talking)->pair_calls);
    if (request)
        job->journal->awaited = request->record;
}

static void drive(struct job *job, bool (*is_over)(const void *subject), const void *subject,
                  const struct colld_request *awaited) {
    struct patience patience = {0};
    struct hook_timer hook_timer = {0};
    job->callers++;
    deputy_note_wait(job, !awaited || awaited->kind != REQUEST_BLOCKING);
    if (atomic_load(&job->lines.news->listening))
        atomic_store(&job->lines.news->listening, false);
    while (!is_over(subject)) {
        if (progress_job(job, EFFORT_FULL) != OUTCOME_IDLE) {
            patience = (struct patience){0};
            hook_timer.due_ns = 0;
            drive_let_others_in(job);
        } else if (!pause_unlocked(job, &patience)) {
            uint64_t hook_due_ns = idle_hook_run(job, &hook_timer);
            if (is_over(subject))
                break;
            note_awaited(job, awaited);
            drive_doze(job, sleeper_caller(job->local_rank), hook_due_ns);
        }
    }
    job->journal->awaited.began = 0;
    job->callers--;
    if (!LIST_EMPTY(&job->busy) || pairs_are_busy(job) || pairs_are_exposed(job))
        deputy_take_over(job);
}

void drive_until(struct job *job, bool (*is_over)(const void *subject), const void *subject) {
    drive(job, is_over, subject, NULL);
}

void drive_for(const struct colld_request *awaited, bool (*is_over)(const void *subject),
               const void *subject) {
    drive(awaited->group->job, is_over, subject, awaited);
}

static bool is_not_running(const void *request) {
    return ((const struct colld_request *)request)->state != REQUEST_RUNNING;
}

void drive_until_finished(const struct colld_request *request) {
    drive_for(request, is_not_running, request);
}
