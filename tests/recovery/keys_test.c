/* A daemon with two keys talks to daemons that have either, so a key can be changed node by node.
 */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <signal.h>

#define KEY(name) "--key-file", name

static const struct row {
    const char *name;
    const char *const *keys[2]; /* Of the root, and of the node that dials it. */
    bool talk;
} rows[] = {
    {"both keys dial the old", {WORDS(KEY("old")), WORDS(KEY("new"), KEY("old"))}, true},
    {"both keys dial the new", {WORDS(KEY("new")), WORDS(KEY("new"), KEY("old"))}, true},
    {"the old dials both", {WORDS(KEY("new"), KEY("old")), WORDS(KEY("old"))}, true},
    {"the new dials both", {WORDS(KEY("new"), KEY("old")), WORDS(KEY("new"))}, true},
    {"both, in another order",
     {WORDS(KEY("old"), KEY("new")), WORDS(KEY("new"), KEY("old"))},
     true},
    {"the new dials the old", {WORDS(KEY("old")), WORDS(KEY("new"))}, false},
    {"a third dials both", {WORDS(KEY("new"), KEY("old")), WORDS(KEY("third"))}, false},
};

static void write_keys(const struct folder *folder) {
    static const char *const names[] = {"old", "new", "third"};
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        char key[32];
        folder_write(folder, names[i], 0600, memset(key, names[i][0], sizeof key), sizeof key);
    }
}

static void work(struct rank *rank) {
    assert_ok(workload_try(rank->world, (struct workload){.count = COUNT_STAGED}));
}

static void be_refused(struct rank *rank) {
    rank->identity.root = rank->cluster->nodes[0].address;
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_REFUSED,
                 "does not have this daemon's key");
}

static void daemons_talk_if_they_share_a_key(void **state) {
    const struct row *row = *state;
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = 2, .own_hosts = true, .keyless = true});
    write_keys(&cluster->folder);
    for (int node = 0; node < 2; node++) {
        assert_int_equal(node_stop(cluster, node, SIGTERM), 0);
        cluster->options.arguments = row->keys[node];
        node_start(cluster, node);
    }
    if (row->talk)
        ranks_run(cluster, (struct ranks_options){.placement = "01", .body = work});
    else
        ranks_run(cluster,
                  (struct ranks_options){.placement = "1", .body = be_refused, .body_joins = true});
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, daemons_talk_if_they_share_a_key);
}
