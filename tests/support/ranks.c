#include "tests/support/ranks.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* It lives in memory that the test shares with the ranks. */
struct ranks {
    const struct cluster *cluster;
    struct ranks_options options;
    char job[32];
    int size;
    _Atomic uint64_t last_news_ns;
    struct member {
        _Atomic pid_t pid;
        _Atomic unsigned step;
        bool ended;
        bool killed;
        char note[512];
    } members[MAX_TEST_RANKS];
};

void *shared_allocate(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

int placement_nodes(const char *placement) {
    int nodes = 0;
    for (; *placement; placement++)
        nodes = MAX(nodes, *placement - '0' + 1);
    return nodes;
}

static struct rank describe_rank(struct ranks *ranks, int index) {
    const struct ranks_options *options = &ranks->options;
    const struct node *nodes = ranks->cluster->nodes;
    int node = options->placement[index] - '0';
    colld_identity identity = {.job = options->job ? options->job : ranks->job,
                               .rank = index,
                               .size = ranks->size,
                               .root = nodes[options->placement[0] - '0'].address,
                               .socket = nodes[node].socket.text,
                               .algorithm = options->algorithm};
    return (struct rank){.rank = index,
                         .size = ranks->size,
                         .node = node,
                         .identity = identity,
                         .context = options->context,
                         .cluster = ranks->cluster,
                         .ranks = ranks};
}

static _Noreturn void run_rank(struct rank rank) {
    const struct ranks_options *options = &rank.ranks->options;
    node_enter(rank.cluster, rank.node);
    if (options->before_join)
        options->before_join(&rank);
    rank_note(&rank, "joining");
    if (!options->body_joins)
        assert_ok(colld_join(&rank.identity, &rank.world));
    rank_note(&rank, "running");
    options->body(&rank);
    rank_note(&rank, "leaving");
    if (rank.world)
        assert_ok(colld_leave(rank.world));
    exit(EXIT_SUCCESS); /* Not _exit, which would skip the leak check. */
}

struct ranks *ranks_start(const struct cluster *cluster, struct ranks_options options) {
    static unsigned jobs;
    assert_in_range(strlen(options.placement), 1, MAX_TEST_RANKS);
    assert_true(placement_nodes(options.placement) <= cluster->options.nodes);
    struct ranks *ranks = shared_allocate(sizeof *ranks);
    ranks->cluster = cluster;
    ranks->options = options;
    ranks->size = (int)strlen(options.placement);
    snprintf(ranks->job, sizeof ranks->job, "test-%u", jobs++);
    for (int rank = 0; rank < ranks->size; rank++) {
        pid_t pid = process_fork();
        if (pid == 0)
            run_rank(describe_rank(ranks, rank));
        ranks->members[rank].pid = pid;
    }
    return ranks;
}

static bool ended_as_planned(const struct ranks *ranks, int rank, int wait_status) {
    bool on_sigkill = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL;
    if (ranks->options.doomed >> rank & 1)
        return on_sigkill;
    return wait_status == 0 || (on_sigkill && ranks->members[rank].killed);
}

/* Returns false as soon as a rank fails or the job hangs. */
static bool await_ranks(struct ranks *ranks) {
    ranks->last_news_ns = now_ns();
    for (int running = ranks->size; running > 0; nap()) {
        for (int rank = 0; rank < ranks->size; rank++) {
            struct member *member = &ranks->members[rank];
            int wait_status;
            if (member->ended || !process_has_ended(member->pid, &wait_status))
                continue;
            member->ended = true;
            running--;
            ranks->last_news_ns = now_ns();
            if (!ended_as_planned(ranks, rank, wait_status)) {
                fprintf(stderr, "\nRank %d %s.\n", rank, process_describe_end(wait_status));
                return false;
            }
        }
        if (now_ns() > ranks->last_news_ns + PATIENCE_NS) {
            fprintf(stderr, "The job hangs.\n");
            return false;
        }
    }
    return true;
}

static void explain_and_kill(const struct ranks *ranks) {
    fprintf(stderr, "With the placement %s:\n", ranks->options.placement);
    for (int rank = 0; rank < ranks->size; rank++) {
        const struct member *member = &ranks->members[rank];
        fprintf(stderr, "  rank %d %s: %s\n", rank, member->ended ? "ended at" : "is at",
                member->note);
    }
    cluster_print_logs(ranks->cluster);
    /* All at once, or the last would report the loss of the first. */
    for (int rank = 0; rank < ranks->size; rank++)
        if (!ranks->members[rank].ended)
            kill(ranks->members[rank].pid, SIGSTOP);
    for (int rank = 0; rank < ranks->size; rank++)
        if (!ranks->members[rank].ended)
            process_kill(ranks->members[rank].pid);
}

void ranks_finish(struct ranks *ranks) {
    bool succeeded = await_ranks(ranks);
    if (!succeeded)
        explain_and_kill(ranks);
    munmap(ranks, sizeof *ranks);
    assert_true(succeeded);
}

void ranks_give_up(struct ranks *ranks, const char *why) {
    explain_and_kill(ranks);
    fail_msg("%s", why);
}

void ranks_run(const struct cluster *cluster, struct ranks_options options) {
    ranks_finish(ranks_start(cluster, options));
}

void ranks_run_alone(struct ranks_options options) {
    struct cluster_options nodes = {.nodes = placement_nodes(options.placement)};
    ranks_run(cluster_start(nodes), options);
}

pid_t ranks_pid(const struct ranks *ranks, int rank) {
    AWAIT(ranks->members[rank].pid > 0);
    return ranks->members[rank].pid;
}

void ranks_kill(struct ranks *ranks, int rank) {
    ranks->members[rank].killed = true;
    kill(ranks_pid(ranks, rank), SIGKILL);
}

void rank_rejoin(struct rank *rank, const char *algorithm) {
    rank_note(rank, "joining again");
    if (rank->world)
        assert_ok(colld_leave(rank->world));
    snprintf(rank->job, sizeof rank->job, "%s.%u", rank->ranks->job, ++rank->rejoins);
    rank->identity.job = rank->job;
    rank->identity.algorithm = algorithm;
    assert_ok(colld_join(&rank->identity, &rank->world));
}

void rank_note(const struct rank *rank, const char *format, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct member *member = &rank->ranks->members[rank->rank];
    const char *algorithm = rank->identity.algorithm;
    pthread_mutex_lock(&lock);
    int used = algorithm ? snprintf(member->note, sizeof member->note, "[%.128s] ", algorithm) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(member->note + used, sizeof member->note - used, format, arguments);
    va_end(arguments);
    pthread_mutex_unlock(&lock);
    rank->ranks->last_news_ns = now_ns();
}

void rank_step(const struct rank *rank) {
    rank->ranks->members[rank->rank].step++;
}

void ranks_await_step(const struct ranks *ranks, int rank, unsigned step) {
    AWAIT(ranks->members[rank].step >= step);
}

void rank_meet(const struct rank *rank) {
    rank_step(rank);
    for (int other = 0; other < rank->size; other++)
        ranks_await_step(rank->ranks, other, rank->ranks->members[rank->rank].step);
}

void status_assert(colld_status got, colld_status want, const char *text, const char *file,
                   int line) {
    const char *message = got == COLLD_OK ? "" : colld_last_error();
    if (got == want && strstr(message, text))
        return;
    print_error("Wanted status %d \"%s\", and got %d \"%s\"\n", want, text, got, message);
    _fail(file, line);
}
