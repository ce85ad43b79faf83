/* What one user can make the daemon hold or do, by asking for things that they do not need. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/wire.h"
#include "tests/inspect/command.h"

#include "proto/attach.h"

#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum { MAX_USER_UNREAD = 4096, PIPELINED = 8, JOINS = 64, GROUPS = 1024, SCRAPERS = 32 };

static void run_hoarder(rank_fn *body, bool body_joins, void (*meanwhile)(void)) {
    require_root();
    gate_shut();
    struct ranks *ranks = ranks_start(drill_shared()->cluster,
                                      (struct ranks_options){"0", body, .body_joins = body_joins});
    ranks_await_step(ranks, 0, 1);
    meanwhile();
    gate_open();
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

static int attach(const struct rank *rank) {
    struct error error;
    int socket;
    AWAIT((socket = attach_connect(rank->identity.socket, &error)) >= 0);
    return socket;
}

static void await_event(int socket, short event) {
    assert_int_equal(poll(&(struct pollfd){socket, event, 0}, 1, PATIENCE_NS / NS_PER_MS), 1);
}

/* Each report brings a descriptor. */
static void ask_for_report(int socket) {
    struct error error;
    attach_notify(socket, &(struct attach_request){.kind = ATTACH_TOP}, &error);
}

static void ask_again_without_reading(const struct rank *rank) {
    int socket = attach(rank);
    struct pollfd hangup = {socket, POLLRDHUP, 0};
    for (int asked = 0; asked < PIPELINED && poll(&hangup, 1, 50) == 0; asked++)
        ask_for_report(socket);
    await_event(socket, POLLRDHUP);
}

static void leave_replies_unread(struct rank *rank) {
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = files.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
    process_become(USER_BOB);
    ask_again_without_reading(rank);
    for (int held = 0; held < MAX_USER_UNREAD; held++) {
        int socket = attach(rank);
        ask_for_report(socket);
        await_event(socket, POLLIN);
        shutdown(socket, SHUT_WR);
        await_event(socket, POLLRDHUP);
    }
    assert_status(colld_join(&rank->identity, &rank->world), COLLD_ERR_RESOURCE,
                  "unread on 4096 sockets");
    rank_step(rank);
    gate_await();
}

static void serve_another_user(void) {
    bystander_finish(bystander_start(drill_shared()->cluster, "00"));
}

static void descriptors_that_are_not_taken_count_against_their_user(void **state) {
    (void)state;
    run_hoarder(leave_replies_unread, true, serve_another_user);
}

static void begin_huge_joins(struct rank *rank) {
    pid_t daemon = rank->cluster->nodes[0].pid;
    uint64_t before_kib = census_figure(daemon, "VmData");
    process_become(USER_BOB);
    for (int i = 0; i < JOINS; i++) {
        struct error error;
        struct attach_request request = {.kind = ATTACH_JOIN,
                                         .join = {.size = MAX_RANKS, .timeout_ms = INT32_MAX}};
        snprintf(request.join.job, sizeof request.join.job, "huge-%d", i);
        assert_int_equal(attach_notify(attach(rank), &request, &error), COLLD_OK);
    }
    AWAIT(node_job_count(rank->cluster, 0) == JOINS);
    assert_in_range(census_figure(daemon, "VmData"), 0, before_kib + JOINS * KIB);
    rank_step(rank);
    gate_await();
}

static void ask_why(void) {
    await_why(drill_shared()->cluster, 0, PATIENTLY, "ranks 1, 2, * and 1048567 more; 1 of");
}

static void a_join_costs_only_as_much_as_the_ranks_that_have_come(void **state) {
    (void)state;
    run_hoarder(begin_huge_joins, true, ask_why);
}

static void make_groups(struct rank *rank) {
    colld_group *group;
    for (int i = 0; i < GROUPS; i++)
        assert_ok(colld_group_duplicate(rank->world, &group));
    rank_step(rank);
    gate_await();
}

static struct sockaddr_in metrics_address(void) {
    char *log = file_read(drill_shared()->cluster->nodes[0].log.text, NULL);
    char address[32];
    assert_int_equal(sscanf(strstr(log, "http://"), "http://%31[^/]", address), 1);
    free(log);
    return wire_address(address);
}

static double read_cpu_seconds(int socket) {
    static const char name[] = "\nprocess_cpu_seconds_total ";
    char page[32 * KIB] = "";
    assert_true(recv(socket, page, sizeof page - 1, MSG_WAITALL) > 0);
    close(socket);
    assert_non_null(strstr(page, name));
    return strtod(strstr(page, name) + strlen(name), NULL);
}

/* No two fresh pages have the same CPU time. */
static bool some_share_a_page(void) {
    static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
    int sockets[SCRAPERS];
    for (int i = 0; i < SCRAPERS; i++) {
        sockets[i] = wire_connect(metrics_address());
        wire_send(sockets[i], request, strlen(request));
    }
    bool shared = false;
    double last = 0;
    for (int i = 0; i < SCRAPERS; i++) {
        double seconds = read_cpu_seconds(sockets[i]);
        shared |= seconds == last;
        last = seconds;
    }
    return shared;
}

static void scrape_without_pause(void) {
    AWAIT(some_share_a_page());
}

static void a_flood_of_scrapes_gets_the_last_page(void **state) {
    (void)state;
    run_hoarder(make_groups, false, scrape_without_pause);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DRILL_TEST(descriptors_that_are_not_taken_count_against_their_user),
        DRILL_TEST(a_join_costs_only_as_much_as_the_ranks_that_have_come),
        DRILL_TEST(a_flood_of_scrapes_gets_the_last_page)};
    drill_share(
        (struct cluster_options){.nodes = 1, .arguments = WORDS("--metrics", "127.0.0.1:0")});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
