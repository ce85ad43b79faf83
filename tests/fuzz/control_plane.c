#include "tests/fuzz/control_plane.h"

#include "daemon/base/alloc.h"
#include "daemon/ledger.h"
#include "daemon/machine.h"
#include "daemon/quota.h"
#include "daemon/service.h"
#include "daemon/setup.h"
#include "daemon/wiring.h"
#include "tests/fuzz/fuzzer.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* So that no link falls silent by the clock, which no input could repeat. */
enum { TIMEOUT_MS = 3600 * 1000 };
enum { DESCRIPTORS_WATCHED = 64 };

static uint64_t last_id;
static int idle_descriptors;

STAND_IN(service_new_id);

uint64_t stand_in_service_new_id(void) {
    return ++last_id;
}

static int count_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS_WATCHED; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void control_plane_start(void) {
    static const struct keyring keyring = {.count = 1};
    static const struct settings settings;
    struct error error;
    if (!service.base) {
        log_set_quiet(true);
        signal(SIGPIPE, SIG_IGN);
        setup_record(&settings);
        assert(machine_start(NULL, &error) == COLLD_OK);
        service = (struct service){.base = must(event_base_new()),
                                   .card = {{OWN_NODE_ID, {1, 1}, "here"}, .lane_count = 1},
                                   .has_key = true,
                                   .timeout_ms = TIMEOUT_MS};
    }
    if (!service.table)
        service.table = must(table_default(&error));
    last_id = 0;
    service.draining = false;
    idle_descriptors = count_descriptors();
    links_start(service.base, &service.card, &keyring, TIMEOUT_MS, &link_handlers);
}

void control_plane_stop(void) {
    wiring_stop(&(struct error){COLLD_ERR_NO_DAEMON, "stopped"});
    if (service.table_version > 0) {
        table_destroy(service.table);
        service.table = NULL;
        service.table_version = 0;
    }
    const struct quota *quota = quota_of(getuid());
    assert(quota->clients == 0 && quota->groups == 0 && quota->address_space.spent == 0);
    quotas_clear();
    assert(count_descriptors() == idle_descriptors);
}

void control_plane_settle(void) {
    event_base_loop(service.base, EVLOOP_NONBLOCK);
}

struct job_search {
    uint32_t skip;
    const struct job *found;
};

static void consider_job(const struct job *job, void *context) {
    struct job_search *search = context;
    if (search->skip-- == 0 || !search->found)
        search->found = job;
}

const struct job *control_plane_pick_job(struct tape *tape) {
    struct job_search search = {tape_below(tape, 4), NULL};
    jobs_visit(consider_job, &search);
    return search.found;
}

uint64_t control_plane_pick_ledger(struct tape *tape, const struct job *job) {
    const struct ledger *ledger = LIST_FIRST(&job->ledgers);
    for (uint32_t skip = tape_below(tape, 3); skip > 0 && LIST_NEXT(ledger, in_job); skip--)
        ledger = LIST_NEXT(ledger, in_job);
    return ledger->id;
}
