/* What colld does with good options, as the kernel and its status show it. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCH_NS (500 * NS_PER_MS)

static void run_a_job(const struct cluster *cluster, const char *placement) {
    bystander_finish(bystander_start(cluster, placement));
}

static void assert_status_says(const struct cluster *cluster, const char *pattern) {
    json_t *status = node_status(cluster, 0);
    char *text = json_dumps(status, JSON_COMPACT);
    assert_says(text, "%s", pattern);
    free(text);
    json_decref(status);
}

static bool listens_on(const struct cluster *cluster, uint16_t port) {
    struct port_list listening = census_take(cluster->nodes[0].pid).listening;
    bool found = false;
    for (size_t i = 0; i < listening.count; i++)
        found |= listening.ports[i] == port;
    return found;
}

#define ON_OWN_HOSTS(...) \
    { .nodes = 2, .own_hosts = true, .arguments = WORDS(__VA_ARGS__) }

static const struct row {
    const char *name;
    struct cluster_options options;
    const char *status;
    uint16_t ports[3];
} rows[] = {
    {"with only a key", {.nodes = 2, .own_hosts = true}, "192.0.2.1:7471*tcp eth0", {7471}},
    {"--listen with a port", ON_OWN_HOSTS("--listen", ":7000"), "192.0.2.1:7000", {7000}},
    {"--device", ON_OWN_HOSTS("--device", "eth0"), "tcp eth0", {7471}},
    {"--data-ports",
     ON_OWN_HOSTS("--data-ports", "7480-7481", "--workers", "2"),
     "\"lanes\":2",
     {7471, 7480, 7481}},
    {"--workers", {.nodes = 2, .arguments = WORDS("--workers", "16")}, "\"lanes\":16", {0}},
    {"--table",
     {.nodes = 2, .table = "colld-table 1\nallreduce -> swing\n"},
     "\"table\":\"table\"*swing",
     {0}},
};

/* A restart must find the same ports free. */
static void it_serves_and_restarts(void **state) {
    const struct row *row = *state;
    struct cluster *cluster = cluster_start(row->options);
    run_a_job(cluster, "01");
    assert_int_equal(node_stop(cluster, 0, SIGKILL), SIGKILL);
    node_start(cluster, 0);
    run_a_job(cluster, "01");
    assert_status_says(cluster, row->status);
    for (size_t i = 0; i < ARRAY_LEN(row->ports) && row->ports[i]; i++)
        assert_true(listens_on(cluster, row->ports[i]));
}

static void without_a_key_it_opens_no_port(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){
        .nodes = 1, .keyless = true, .arguments = WORDS("--listen", "127.0.0.1:0")});
    run_a_job(cluster, "00");
    struct census census = census_take(cluster->nodes[0].pid);
    assert_int_equal(census.listening.count + census.reserved.count + census.connections, 0);
    assert_string_equal(cluster->nodes[0].address, "");
}

static void with_a_key_it_listens_once_for_control_and_once_for_each_worker(void **state) {
    (void)state;
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = 1, .arguments = WORDS("--workers", "3")});
    assert_int_equal(census_take(cluster->nodes[0].pid).listening.count, 1 + 3);
}

static void assert_all_threads_run_on(pid_t pid, int cpu) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    struct dirent **threads;
    int count = scandir(path, &threads, NULL, NULL);
    assert_true(count > 4);
    for (int i = 0; i < count; i++) {
        cpu_set_t set;
        pid_t thread = (pid_t)strtol(threads[i]->d_name, NULL, 10);
        assert_int_equal(sched_getaffinity(thread ? thread : pid, sizeof set, &set), 0);
        assert_true(CPU_COUNT(&set) == 1 && CPU_ISSET(cpu, &set));
        free(threads[i]);
    }
    free(threads);
}

static void cpus_binds_every_thread(void **state) {
    (void)state;
    int cpu = sched_getcpu();
    char list[16];
    snprintf(list, sizeof list, "%d", cpu);
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = 2, .arguments = WORDS("--cpus", list)});
    run_a_job(cluster, "01");
    assert_all_threads_run_on(cluster->nodes[0].pid, cpu);
}

static void quiet_logs_no_routine(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = 1});
    run_a_job(cluster, "0");
    assert_true(node_has_logged(cluster, 0, "colld: ready at "));
    assert_int_equal(node_stop(cluster, 0, SIGTERM), 0);

    cluster->options.arguments = WORDS("--quiet");
    node_start(cluster, 0);
    run_a_job(cluster, "0");
    assert_false(node_has_logged(cluster, 0, "colld"));
}

static void any_user_can_use_its_socket(void **state) {
    (void)state;
    mode_t mask = umask(0077);
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = 1, .keyless = true});
    umask(mask);
    struct stat socket;
    assert_int_equal(stat(cluster->nodes[0].socket.text, &socket), 0);
    assert_int_equal(socket.st_mode, S_IFSOCK | 0666);
}

static void it_replaces_a_stale_socket_and_removes_its_own(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = 1});
    const char *socket = cluster->nodes[0].socket.text;
    node_stop(cluster, 0, SIGKILL);
    assert_int_equal(access(socket, F_OK), 0);
    node_start(cluster, 0);
    kill(cluster->nodes[0].pid, SIGHUP);
    run_a_job(cluster, "00");
    assert_int_equal(node_stop(cluster, 0, SIGTERM), 0);
    assert_int_equal(access(socket, F_OK), -1);
}

/* The same file, named by UCX_CONFIG_DIR, shows that it would have had an effect. */
static void it_reads_no_ucx_conf_in_its_working_directory(void **state) {
    (void)state;
    static const char settings[] = "UCX_TCP_PORT_RANGE=7600-7600\n";
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = 1, .own_hosts = true});
    folder_write(&cluster->folder, "ucx.conf", 0600, settings, strlen(settings));
    node_stop(cluster, 0, SIGTERM);
    node_start(cluster, 0);
    assert_false(listens_on(cluster, 7600));

    char setting[128];
    snprintf(setting, sizeof setting, "UCX_CONFIG_DIR=%s", cluster->folder.path.text);
    cluster->options.environment = WORDS(setting);
    node_stop(cluster, 0, SIGTERM);
    node_start(cluster, 0);
    assert_true(listens_on(cluster, 7600));
}

static void assert_rests(pid_t pid) {
    uint64_t before_ns = census_cpu_ns(pid);
    usleep(WATCH_NS / NS_PER_US);
    assert_in_range(census_cpu_ns(pid) - before_ns, 0, WATCH_NS / 20);
}

static void call_late(struct rank *rank) {
    assert_ok(colld_barrier(rank->world, NULL));
    if (rank->rank == 1) {
        assert_rests(rank->cluster->nodes[0].pid);
        assert_rests(ranks_pid(rank->ranks, 0));
    }
    assert_ok(workload_try(rank->world, (struct workload){.count = COUNT_STAGED}));
}

static void it_does_not_spin_while_idle_or_waiting(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = 2});
    ranks_run(cluster, (struct ranks_options){.placement = "01", .body = call_late});
    assert_rests(cluster->nodes[0].pid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(without_a_key_it_opens_no_port),
        CLUSTER_TEST(with_a_key_it_listens_once_for_control_and_once_for_each_worker),
        CLUSTER_TEST(cpus_binds_every_thread),
        CLUSTER_TEST(quiet_logs_no_routine),
        CLUSTER_TEST(any_user_can_use_its_socket),
        CLUSTER_TEST(it_replaces_a_stale_socket_and_removes_its_own),
        CLUSTER_TEST(it_reads_no_ucx_conf_in_its_working_directory),
        CLUSTER_TEST(it_does_not_spin_while_idle_or_waiting),
    };
    int failures = RUN_CLUSTER_ROWS(rows, it_serves_and_restarts);
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
