#include "tests/faults/kit/drill.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each daemon may dial the other, for control and for each lane. */
enum { CONNECTIONS_PER_PEER = 2 * (1 + 4) };

struct drill drill_start(struct cluster_options options) {
    hosts_are_named(); /* Before a rank gives up the privilege to find out. */
    struct drill drill = {.cluster = cluster_start(options)};
    pid_t daemon = drill.cluster->nodes[0].pid;
    AWAIT(census_take(daemon).clients == 0); /* The one that asked whether it was ready. */
    drill.idle = census_take(daemon);
    return drill;
}

static struct {
    struct cluster_options options;
    struct drill drill;
    bool has_recovered;
} shared;

void drill_share(struct cluster_options options) {
    shared.options = options;
}

const struct drill *drill_shared(void) {
    if (shared.options.nodes == 0)
        drill_share((struct cluster_options){.nodes = 3, .own_hosts = hosts_are_named()});
    if (!shared.drill.cluster)
        shared.drill = drill_start(shared.options);
    return &shared.drill;
}

int drill_teardown(void **state) {
    bool keep = shared.has_recovered;
    shared.has_recovered = false;
    if (keep)
        return 0;
    shared.drill.cluster = NULL;
    return clusters_stop(state);
}

static size_t count_listed(const struct cluster *cluster, int node, const char *list) {
    json_t *status = node_status(cluster, node);
    size_t count = json_array_size(json_object_get(status, list));
    json_decref(status);
    return count;
}

size_t node_job_count(const struct cluster *cluster, int node) {
    return count_listed(cluster, node, "jobs");
}

size_t node_peer_count(const struct cluster *cluster, int node) {
    return count_listed(cluster, node, "peers");
}

/* Every node sends to every other. */
static void swap_ranks(struct rank *rank) {
    int32_t sent[MAX_NODES];
    int32_t received[MAX_NODES];
    for (int other = 0; other < rank->size; other++)
        sent[other] = 100 * rank->rank + other;
    assert_ok(colld_alltoall(rank->world, sent, received, 1, COLLD_INT32, NULL));
    for (int other = 0; other < rank->size; other++)
        assert_int_equal(received[other], 100 * other + rank->rank);
}

static bool is_back_to_idle(const struct drill *drill, int node) {
    struct census now = census_take(drill->cluster->nodes[node].pid);
    size_t peers = (size_t)drill->cluster->options.nodes - 1;
    return now.shared_mappings == 0 && now.descriptors == drill->idle.descriptors &&
           now.connections <= peers * CONNECTIONS_PER_PEER;
}

static void run_job_on_all_nodes(const struct cluster *cluster) {
    char placement[MAX_NODES + 1] = "0123456789";
    placement[cluster->options.nodes] = '\0';
    ranks_run(cluster, (struct ranks_options){.placement = placement, .body = swap_ranks});
}

/* Links keep the order of messages, so a later join flushes them. */
void drill_await_root(const struct drill *drill) {
    run_job_on_all_nodes(drill->cluster);
}

void drill_assert_recovered(const struct drill *drill) {
    run_job_on_all_nodes(drill->cluster);
    for (int node = 0; node < drill->cluster->options.nodes; node++) {
        AWAIT(node_job_count(drill->cluster, node) == 0);
        AWAIT(is_back_to_idle(drill, node));
    }
    shared.has_recovered = drill == &shared.drill;
}

void drill_run(const struct drill *drill, struct ranks_options options) {
    ranks_run(drill->cluster, options);
    drill_assert_recovered(drill);
}

static void the_daemons_stop_cleanly(void **state) {
    assert_int_equal(clusters_stop(state), 0);
}

int drills_stop(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_daemons_stop_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

void process_freeze(pid_t pid) {
    assert_int_equal(kill(pid, SIGSTOP), 0);
    process_await_stop(pid);
}

void process_await_stop(pid_t pid) {
    assert_int_equal(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WSTOPPED), 0);
}

void process_run_as(uid_t user, void (*body)(const void *context), const void *context) {
    pid_t pid = process_fork();
    if (pid == 0) {
        if (user != geteuid())
            process_become(user);
        body(context);
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(process_wait(pid), 0);
}

void require_root(void) {
    if (geteuid() != 0)
        skip();
}
