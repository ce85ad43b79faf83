/* A data connection breaks at each of its first socket calls in turn: while it is set up, between
 * messages, and in the middle of one. The job gets an error, and the daemons go on. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Once UCX's counts of connections differ between two daemons, many faults in setting one up end
 * only at a deadline. So each pair of daemons gets few of those. */
static const struct row {
    const char *name;
    struct workload workload;
    bool connects_first;
    int last_call;
    int calls_per_pair;
} rows[] = {
    {"while it is set up", {.count = COUNT_SMALL}, false, 30, 3},
    {"in chunks", {.count = COUNT_CHUNKED}, true, 60, 60},
};

static struct cluster_options options = {.nodes = 2};
static atomic_int *countdown;
static int chosen_call;

static void work_until_it_breaks(struct rank *rank) {
    const struct row *row = rank->context;
    if (row->connects_first)
        assert_ok(workload_try(rank->world, row->workload));
    rank_meet(rank);
    if (rank->rank == 0)
        *countdown = chosen_call;
    rank_meet(rank);

    /* UCX does not miss a socket that it was about to give up. */
    colld_status status;
    while ((status = workload_try(rank->world, row->workload)) == COLLD_OK)
        atomic_compare_exchange_strong(countdown, &(int){0}, 1);
    assert_fails(status, COLLD_ERR_PEER_LOST, "lost rank ?: * lost the daemon on");
}

static void a_connection_breaks_at_any_call(void **state) {
    const struct row *row = *state;
    for (chosen_call = 1; chosen_call <= row->last_call;) {
        struct drill drill = drill_start(options);
        for (int i = 0; i < row->calls_per_pair; i++, chosen_call++) {
            ranks_run(drill.cluster, (struct ranks_options){.placement = "01",
                                                            .body = work_until_it_breaks,
                                                            .context = row});
            *countdown = 0;
        }
        drill_assert_recovered(&drill);
        assert_int_equal(clusters_stop(NULL), 0);
    }
}

static void call_in_vain(struct rank *rank) {
    assert_fails(workload_try(rank->world, (struct workload){.count = COUNT_SMALL}),
                 COLLD_ERR_PEER_LOST, "lost rank ?: * lost the daemon on");
}

static void a_connection_that_never_comes_about_is_an_error(void **state) {
    (void)state;
    struct drill drill = drill_start(options);
    *countdown = -1;
    ranks_run(drill.cluster, (struct ranks_options){.placement = "01", .body = call_in_vain});
    *countdown = 0;
    assert_true(node_has_logged(drill.cluster, 0, "no data connection came about") ||
                node_has_logged(drill.cluster, 1, "no data connection came about"));
    drill_assert_recovered(&drill);
}

/* The daemon's user cannot reach Bazel's tree, so it loads a copy. */
static struct path install_shim(const struct folder *folder) {
    size_t bytes;
    char *shim = file_read("tests/faults/libbrittle.so", &bytes);
    struct path path = folder_write(folder, "libbrittle.so", 0755, shim, bytes);
    free(shim);
    return path;
}

static struct path share_countdown(const struct folder *folder) {
    struct path path = folder_write(folder, "countdown", 0600, &(int){0}, sizeof(int));
    int fd = open(path.text, O_RDWR | O_CLOEXEC);
    countdown = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_ptr_not_equal(countdown, MAP_FAILED);
    close(fd);
    return path;
}

int main(void) {
    struct folder folder;
    char preload[128];
    char file[128];
    folder_init(&folder, geteuid() == 0 ? USER_NOBODY : geteuid());
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", install_shim(&folder).text);
    snprintf(file, sizeof file, "BRITTLE_COUNTDOWN=%s", share_countdown(&folder).text);
    options.arguments = WORDS("--peer-timeout", "3");
    options.environment = WORDS(preload, file, "ASAN_OPTIONS=verify_asan_link_order=0");

    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_connection_that_never_comes_about_is_an_error)};
    int failures = RUN_CLUSTER_ROWS(rows, a_connection_breaks_at_any_call);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    folder_fini(&folder);
    return failures;
}
