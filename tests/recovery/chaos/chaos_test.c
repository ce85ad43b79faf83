/* Random faults, in bursts that overlap, against several jobs at once. After each burst all is
 * mended, and every job must be at work again with all of its ranks that are left.
 *
 * CHAOS_SEED and CHAOS_FAULTS choose the run. A seed fixes the faults, but not their timing. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/recovery/chaos/crew.h"

#include <signal.h>
#include <unistd.h>

enum { NODES = 4, JOBS = 3, FEWEST_RANKS = 3, LONGEST_BURST = 4, DEFAULT_FAULTS = 30 };

/* How long after it is mended a fault may still be found: ten times the daemons' timeout. */
#define AFTERMATH_NS (30 * NS_PER_S)

/* UCX and the allocator keep pools, which grow with the traffic but not with the faults. */
#define POOLS_KIB (16 * KIB)

static const char *const tables[] = {
    "colld-table 1\nallreduce -> ring chunk=16K\n",
    "colld-table 1\nallreduce -> rabenseifner level=flat\n",
    "colld-table 1\nallreduce -> recursive_doubling chunk=64K\n",
    "colld-table 1\nallreduce -> reduce_bcast\n",
};

struct chaos {
    struct drill drill;
    struct dice dice;
    struct dice crew_dice; /* Apart, since timing decides how many jobs are started. */
    struct excuses *excuses;
    struct crew *crews[JOBS];
    bool is_partitioned;
};

static int pick_node(struct chaos *chaos) {
    return (int)dice_roll(&chaos->dice, NODES);
}

/* The faults */

static void kill_a_rank(struct chaos *chaos) {
    crew_strike(DICE_PICK(&chaos->dice, chaos->crews), SIGKILL, &chaos->dice);
}

static void stop_a_rank(struct chaos *chaos) {
    crew_strike(DICE_PICK(&chaos->dice, chaos->crews), SIGSTOP, &chaos->dice);
}

static void end_a_daemon(struct chaos *chaos, int signal) {
    int node = pick_node(chaos);
    if (!chaos->drill.cluster->nodes[node].pid)
        return;
    chaos->excuses->daemon_lost_until_ns[node] = UINT64_MAX;
    assert_int_equal(node_stop(chaos->drill.cluster, node, signal),
                     signal == SIGKILL ? SIGKILL : 0);
}

static void kill_a_daemon(struct chaos *chaos) {
    end_a_daemon(chaos, SIGKILL);
}

static void stop_a_daemon(struct chaos *chaos) {
    end_a_daemon(chaos, SIGTERM);
}

static void signal_daemon(const struct chaos *chaos, int node, int signal) {
    pid_t pid = chaos->drill.cluster->nodes[node].pid;
    if (pid)
        kill(pid, signal);
}

static void freeze_a_daemon(struct chaos *chaos) {
    int node = pick_node(chaos);
    chaos->excuses->daemon_lost_until_ns[node] = chaos->excuses->cut_off_until_ns = UINT64_MAX;
    signal_daemon(chaos, node, SIGSTOP);
}

/* One or two hosts against one, two or three of the others. */
static void cut(struct chaos *chaos,
                void (*partition)(const struct cluster *, const char *, const char *)) {
    char sides[2][NODES] = {"", ""};
    int first = pick_node(chaos);
    int few = 1 + (int)dice_roll(&chaos->dice, 2);
    int involved = dice_one_in(&chaos->dice, 4) ? few + 1 : NODES;
    for (int i = 0; i < involved; i++)
        sides[i >= few][i >= few ? i - few : i] = (char)('0' + (first + i) % NODES);
    chaos->excuses->cut_off_until_ns = UINT64_MAX;
    chaos->is_partitioned = true;
    bool swapped = dice_one_in(&chaos->dice, 2);
    partition(chaos->drill.cluster, sides[swapped], sides[!swapped]);
}

static void cut_both_ways(struct chaos *chaos) {
    cut(chaos, partition_both_ways);
}

static void cut_one_way(struct chaos *chaos) {
    cut(chaos, partition_one_way);
}

static void reload_tables(struct chaos *chaos) {
    cluster_write_table(chaos->drill.cluster, DICE_PICK(&chaos->dice, tables));
    for (int node = 0; node < NODES; node++)
        signal_daemon(chaos, node, SIGHUP);
}

static struct fault {
    const char *name;
    void (*strike)(struct chaos *chaos);
    unsigned percent;
    unsigned longest_ms; /* Until the next fault of the burst, or the mending. */
    unsigned count;
} faults[] = {
    {"a rank is killed", kill_a_rank, 38, 10, 0},
    {"a rank is stopped", stop_a_rank, 15, 100, 0},
    {"a daemon is killed", kill_a_daemon, 15, 20, 0},
    {"a daemon is shut down", stop_a_daemon, 5, 20, 0},
    {"the tables are reloaded", reload_tables, 15, 10, 0},
    {"a daemon is frozen", freeze_a_daemon, 4, 6000, 0},
    {"hosts are cut off both ways", cut_both_ways, 4, 6000, 0},
    {"hosts are cut off one way", cut_one_way, 4, 6000, 0},
};

/* The run */

static void strike(struct chaos *chaos) {
    struct fault *fault = faults;
    for (uint64_t roll = dice_roll(&chaos->dice, 100); roll >= fault->percent; fault++)
        roll -= fault->percent;
    uint64_t lasts_us = dice_roll(&chaos->dice, 1000 * (uint64_t)fault->longest_ms);
    print_message("%s, for %.1f ms\n", fault->name, (double)lasts_us / 1000);
    fault->count++;
    fault->strike(chaos);
    usleep((useconds_t)lasts_us);
}

static void let_lapse(_Atomic uint64_t *excuse_ns) {
    if (*excuse_ns == UINT64_MAX)
        *excuse_ns = now_ns() + AFTERMATH_NS;
}

static void mend(struct chaos *chaos) {
    struct cluster *cluster = chaos->drill.cluster;
    if (chaos->is_partitioned)
        partitions_heal(cluster);
    chaos->is_partitioned = false;
    for (int job = 0; job < JOBS; job++)
        crew_resume(chaos->crews[job]);
    for (int node = 0; node < NODES; node++)
        signal_daemon(chaos, node, SIGCONT);
    for (int node = 0; node < NODES; node++) {
        if (!cluster->nodes[node].pid)
            node_start(cluster, node);
        let_lapse(&chaos->excuses->daemon_lost_until_ns[node]);
    }
    let_lapse(&chaos->excuses->cut_off_until_ns);
}

static void keep_at_strength(struct chaos *chaos, struct crew **crew) {
    for (;;) {
        if (!*crew)
            *crew = crew_start(chaos->drill.cluster, chaos->excuses, &chaos->crew_dice);
        crew_await_unity(*crew);
        if (crew_count_running(*crew) >= FEWEST_RANKS)
            return;
        crew_finish(*crew);
        *crew = NULL;
    }
}

static void settle(struct chaos *chaos) {
    for (int job = 0; job < JOBS; job++)
        keep_at_strength(chaos, &chaos->crews[job]);
    print_message("all jobs are at work\n");
}

static uint64_t setting(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 0) : otherwise;
}

static uint64_t private_kib(const struct chaos *chaos, int node) {
    return census_figure(chaos->drill.cluster->nodes[node].pid, "RssAnon");
}

/* The sanitizer keeps what is freed, and instead looks for leaks as a daemon exits. */
static void assert_memory_is_back(const struct chaos *chaos, uint64_t idle_kib) {
    for (int node = 0; node < NODES; node++) {
        print_message("node %d: %lu KiB, from %lu\n", node, private_kib(chaos, node), idle_kib);
#ifndef __SANITIZE_ADDRESS__
        assert_in_range(private_kib(chaos, node), 0, idle_kib + POOLS_KIB);
#endif
    }
}

static void jobs_outlive_random_faults(void **state) {
    (void)state;
    uint64_t seed = setting("CHAOS_SEED", 1);
    struct chaos chaos = {
        .drill = drill_start((struct cluster_options){.nodes = NODES,
                                                      .own_hosts = true,
                                                      .table = tables[0],
                                                      .arguments = WORDS("--peer-timeout", "3")}),
        .dice = dice_for(seed, 0, 0),
        .crew_dice = dice_for(seed, 1, 0),
        .excuses = shared_allocate(sizeof *chaos.excuses)};
    uint64_t idle_kib = private_kib(&chaos, 0);

    settle(&chaos);
    for (uint64_t left = setting("CHAOS_FAULTS", DEFAULT_FAULTS); left > 0; settle(&chaos)) {
        for (uint64_t burst = 1 + dice_roll(&chaos.dice, LONGEST_BURST); burst && left; burst--) {
            strike(&chaos);
            left--;
        }
        mend(&chaos);
    }
    for (int job = 0; job < JOBS; job++)
        crew_finish(chaos.crews[job]);
    drill_assert_recovered(&chaos.drill);
    assert_memory_is_back(&chaos, idle_kib);
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        print_message("%5u times: %s\n", faults[i].count, faults[i].name);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(jobs_outlive_random_faults)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
