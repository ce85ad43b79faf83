/* Daemons in network namespaces, where nothing but their link can carry the data. */
#include "tests/support/trial.h"

#define BUFFER_BYTES (8 * MIB)

static const struct row {
    const char *name;
    const char *placement;
    const char *algorithm;
    uint64_t bytes_sent; /* By each host. */
} rows[] = {
    {"one rank on each host", "01", "recursive_doubling", BUFFER_BYTES},
    {"the ranks of a host send their data once", "010101", "recursive_doubling", BUFFER_BYTES},
    {"in a flat algorithm each sends its own", "0011", "recursive_doubling level=flat",
     2 * BUFFER_BYTES},
    {"Rabenseifner on four hosts", "0123", "rabenseifner", BUFFER_BYTES * 3 / 2},
};

static void sum_buffers(struct rank *rank) {
    trial_run(rank, (struct trial){COLL_ALLREDUCE, .count = BUFFER_BYTES / sizeof(int32_t)});
}

static void assert_uses_ucx(const struct cluster *cluster, int node) {
    json_t *status = node_status(cluster, node);
    const char *transport = json_string_value(json_object_get(status, "transport"));
    bool named = strstr(transport, "UCX") && strstr(transport, "tcp eth0");
    json_decref(status);
    assert_true(named);
}

static void the_bytes_cross_the_link(void **state) {
    const struct row *row = *state;
    int nodes = placement_nodes(row->placement);
    struct cluster *cluster = cluster_start((struct cluster_options){nodes, .own_hosts = true});
    ranks_run(cluster,
              (struct ranks_options){row->placement, sum_buffers, .algorithm = row->algorithm});
    for (int node = 0; node < nodes; node++) {
        assert_uses_ucx(cluster, node);
        assert_int_equal(node_counter(cluster, node, "bytes_sent"), row->bytes_sent);
        assert_int_equal(node_counter(cluster, node, "bytes_received"), row->bytes_sent);
        /* Headers, acknowledgements and the odd retransmission come on top. */
        assert_in_range(hosts_bytes_sent(&cluster->hosts, node), row->bytes_sent,
                        row->bytes_sent * 3 / 2);
    }
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, the_bytes_cross_the_link);
}
