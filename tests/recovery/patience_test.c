/* --peer-timeout bounds how long a daemon may be silent, and a daemon that is only busy is not
 * silent. The rows take seconds, so all begin first, on clusters of their own. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Longer than the default timeout, and twice the shortest. */
#define HARDSHIP_NS (6 * NS_PER_S)
#define PLACEMENT "01"

enum { MAX_BURNERS = 256 };

struct run {
    struct drill drill;
    struct ranks *ranks;
    atomic_bool *is_over;
    uint64_t began_ns;
    pid_t burners[MAX_BURNERS];
};

static void freeze_a_daemon(struct run *run) {
    process_freeze(run->drill.cluster->nodes[1].pid);
}

static void burn_every_core(struct run *run) {
    for (long i = 0; i < MIN(2 * sysconf(_SC_NPROCESSORS_ONLN), MAX_BURNERS); i++) {
        run->burners[i] = process_fork();
        if (run->burners[i] > 0)
            continue;
        while (!*run->is_over)
            continue;
        _exit(EXIT_SUCCESS);
    }
}

/* Heartbeats queue behind the data, and are dropped with it. */
static void throttle_the_links(struct run *run) {
    for (int host = 0; host < 2; host++)
        hosts_run(&run->drill.cluster->hosts, host,
                  "tc qdisc add dev eth0 root tbf rate 20mbit burst 64kb latency 100ms");
}

static const struct row {
    const char *name;
    void (*afflict)(struct run *run);
    const char *timeout_s;
    bool is_lost;
} rows[] = {
    {"a short timeout ends the wait for a frozen daemon", freeze_a_daemon, "3", true},
    {"a long timeout outlasts a frozen daemon", freeze_a_daemon, "600", false},
    {"a saturated link raises no alarm", throttle_the_links, "3", false},
    {"full load on every core raises no alarm", burn_every_core, "3", false},
};

static struct run runs[ARRAY_LEN(rows)];

static void work_until_it_is_over(struct rank *rank) {
    const struct run *run = rank->context;
    for (uint8_t last = false; !last; rank_step(rank), nap()) {
        last = *run->is_over;
        assert_ok(workload_try(rank->world, (struct workload){.count = COUNT_CHUNKED}));
        assert_ok(colld_allreduce(rank->world, &last, &last, 1, COLLD_UINT8, COLLD_MIN, NULL));
    }
}

static void work_until_the_daemon_is_lost(struct rank *rank) {
    colld_status status = workload_endure(rank, rank->world, (struct workload){.count = 1});
    assert_fails(status, rank->node == 0 ? COLLD_ERR_PEER_LOST : COLLD_ERR_NO_DAEMON,
                 "does not answer");
    rank_step(rank);
}

static void begin(void **state) {
    const struct row *row = *state;
    struct run *run = &runs[row - rows];
    run->is_over = shared_allocate(sizeof *run->is_over);
    run->drill = drill_start((struct cluster_options){
        .nodes = 2, .own_hosts = true, .arguments = WORDS("--peer-timeout", row->timeout_s)});
    rank_fn *body = row->is_lost ? work_until_the_daemon_is_lost : work_until_it_is_over;
    run->ranks =
        ranks_start(run->drill.cluster,
                    (struct ranks_options){.placement = PLACEMENT, .body = body, .context = run});
    workload_await_start(run->ranks, PLACEMENT);
    row->afflict(run);
    run->began_ns = now_ns();
}

static void judge(void **state) {
    const struct row *row = *state;
    struct run *run = &runs[row - rows];
    if (!run->ranks)
        skip();
    for (int rank = 0; row->is_lost && PLACEMENT[rank]; rank++)
        ranks_await_step(run->ranks, rank, 2);
    AWAIT(row->is_lost || now_ns() - run->began_ns > HARDSHIP_NS);
    *run->is_over = true;
    for (size_t i = 0; i < MAX_BURNERS && run->burners[i]; i++)
        process_kill(run->burners[i]);
    kill(run->drill.cluster->nodes[1].pid, SIGCONT);
    ranks_finish(run->ranks);
    if (row->is_lost)
        AWAIT(node_peer_count(run->drill.cluster, 1) == 0);
    drill_assert_recovered(&run->drill);
}

int main(void) {
    int failures = RUN_ROWS(rows, begin);
    failures += RUN_ROWS(rows, judge);
    return failures + drills_stop();
}
