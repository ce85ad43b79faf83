#include "tests/recovery/chaos/crew.h"

#include "tests/faults/kit/workload.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOIN_TIMEOUT_MS = 10000 };

/* It lives in memory that the test shares with the ranks. */
struct crew {
    struct ranks *ranks;
    const struct excuses *excuses;
    char placement[CREW_SIZE + 1];
    uint64_t seed;
    bool agrees; /* After each round. Otherwise a rank shrinks as soon as a call fails. */
    atomic_bool dismissed;
    _Atomic unsigned roll_call;
    struct {
        _Atomic unsigned roll_call; /* The last before a round that succeeded, */
        _Atomic uint64_t members;   /* and the world ranks that were in it. */
    } reports[CREW_SIZE];
};

/* One rank's view. All but `rank` must be the same on every rank of the group. */
struct hand {
    struct rank *rank;
    colld_group *group;
    colld_group *child;
    uint64_t history; /* A hash of every verdict so far. */
    struct dice dice;
};

static uint64_t mask_of(const colld_group *group) {
    uint64_t members = 0;
    for (int rank = 0; rank < colld_size(group); rank++)
        members |= UINT64_C(1) << colld_world_rank(group, rank);
    return members;
}

static colld_status take_up(struct hand *hand, colld_group *group) {
    assert_ok(colld_group_free(hand->child));
    if (hand->group != hand->rank->world)
        assert_ok(colld_group_free(hand->group));
    hand->group = group;
    hand->history = hash_step(hand->history, mask_of(group));
    hand->dice = dice_for(hand->history, 0, 0);
    return colld_group_duplicate(group, &hand->child);
}

static colld_status sum(struct hand *hand) {
    static const size_t counts[] = {COUNT_SMALL, COUNT_SMALL, COUNT_STAGED, COUNT_CHUNKED / 4};
    struct workload workload = {.count = DICE_PICK(&hand->dice, counts)};
    workload.shared = dice_one_in(&hand->dice, 2);
    workload.nonblocking = dice_one_in(&hand->dice, 3);
    workload.user_op = dice_one_in(&hand->dice, 8);
    return workload_try(dice_one_in(&hand->dice, 2) ? hand->group : hand->child, workload);
}

static colld_status compare_notes(const struct hand *hand, bool *dismissed) {
    const struct crew *crew = hand->rank->context;
    struct note {
        uint64_t history;
        uint64_t dismissed;
    } own = {hand->history, crew->dismissed}, all[CREW_SIZE];
    colld_status status = colld_allgather(hand->group, &own, all, 2, COLLD_UINT64, NULL);
    for (int rank = 0; status == COLLD_OK && rank < colld_size(hand->group); rank++) {
        assert_int_equal(all[rank].history, hand->history);
        *dismissed |= all[rank].dismissed != 0;
    }
    return status;
}

/* Sets `succeeded`. An error means that this rank cannot go on. */
static colld_status run_round(struct hand *hand, bool *succeeded, bool *dismissed) {
    const struct crew *crew = hand->rank->context;
    bool here = sum(hand) == COLLD_OK && compare_notes(hand, dismissed) == COLLD_OK;
    *succeeded = here;
    if (!here) {
        rank_note(hand->rank, "recovering %#lx from: %s", mask_of(hand->group), colld_last_error());
        assert_ok(colld_abort(hand->child, NULL));
        assert_ok(colld_abort(hand->group, NULL));
    }
    if (!crew->agrees)
        return COLLD_OK;
    colld_status status = colld_agree(hand->group, here, succeeded);
    assert_true(here || !*succeeded);
    hand->history = hash_step(hand->history, *succeeded);
    return status;
}

static colld_status shrink(struct hand *hand) {
    colld_group *survivors;
    colld_status status = colld_shrink(hand->group, &survivors);
    if (status != COLLD_OK)
        return status;
    assert_int_equal(mask_of(survivors) & ~mask_of(hand->group), 0);
    assert_int_equal(colld_world_rank(survivors, colld_rank(survivors)), hand->rank->rank);
    rank_note(hand->rank, "working in %#lx", mask_of(survivors));
    return take_up(hand, survivors);
}

static colld_status work_until_dismissed(struct rank *rank) {
    struct crew *crew = (struct crew *)rank->context;
    struct hand hand = {rank, rank->world, .history = crew->seed};
    colld_status status = take_up(&hand, rank->world);
    for (; status == COLLD_OK; nap()) {
        unsigned roll_call = crew->roll_call;
        bool succeeded;
        bool dismissed = false;
        status = run_round(&hand, &succeeded, &dismissed);
        if (succeeded && dismissed)
            break;
        if (succeeded) {
            crew->reports[rank->rank].members = mask_of(hand.group);
            crew->reports[rank->rank].roll_call = roll_call;
        } else if (status == COLLD_OK) {
            status = shrink(&hand);
        }
    }
    return status;
}

static bool is_excused(const struct rank *rank, colld_status status) {
    const struct excuses *excuses = ((const struct crew *)rank->context)->excuses;
    if (status == COLLD_ERR_NO_DAEMON)
        return now_ns() < excuses->daemon_lost_until_ns[rank->node];
    bool is_cut_off =
        status == COLLD_ERR_PEER_LOST || (status == COLLD_ERR_TIMEOUT && !rank->world);
    return is_cut_off && now_ns() < excuses->cut_off_until_ns;
}

static void serve(struct rank *rank) {
    rank->identity.timeout_ms = JOIN_TIMEOUT_MS;
    colld_status status = colld_join(&rank->identity, &rank->world);
    if (status == COLLD_OK)
        status = work_until_dismissed(rank);
    if (!is_excused(rank, status))
        assert_ok(status);
    if (rank->world)
        assert_ok(colld_leave(rank->world));
    /* The leak check at exit stops the process itself, and hangs if a SIGCONT comes meanwhile. */
    _exit(EXIT_SUCCESS);
}

struct crew *crew_start(const struct cluster *cluster, const struct excuses *excuses,
                        struct dice *dice) {
    struct crew *crew = shared_allocate(sizeof *crew);
    crew->excuses = excuses;
    crew->seed = dice_bits(dice);
    crew->agrees = dice_one_in(dice, 2);
    for (int rank = 0; rank < CREW_SIZE; rank++)
        crew->placement[rank] = (char)('0' + dice_roll(dice, (uint64_t)cluster->options.nodes));
    crew->ranks = ranks_start(cluster, (struct ranks_options){.placement = crew->placement,
                                                              .body = serve,
                                                              .body_joins = true,
                                                              .context = crew});
    return crew;
}

/* It reaps none, so that their pids stay theirs. */
static uint64_t running_ranks(const struct crew *crew) {
    uint64_t running = 0;
    for (int rank = 0; rank < CREW_SIZE; rank++) {
        siginfo_t end = {0};
        waitid(P_PID, (id_t)ranks_pid(crew->ranks, rank), &end, WEXITED | WNOHANG | WNOWAIT);
        running |= (uint64_t)(end.si_pid == 0) << rank;
    }
    return running;
}

int crew_count_running(const struct crew *crew) {
    return __builtin_popcountll(running_ranks(crew));
}

static bool is_united(const struct crew *crew) {
    uint64_t running = running_ranks(crew);
    for (int rank = 0; rank < CREW_SIZE; rank++)
        if ((running >> rank & 1) && (crew->reports[rank].roll_call != crew->roll_call ||
                                      crew->reports[rank].members != running))
            return false;
    return true;
}

void crew_await_unity(struct crew *crew) {
    crew->roll_call++;
    for (uint64_t give_up_ns = now_ns() + PATIENCE_NS; !is_united(crew); nap())
        if (now_ns() > give_up_ns)
            ranks_give_up(crew->ranks, "The job hangs, or has split.");
}

void crew_strike(struct crew *crew, int signal, struct dice *dice) {
    uint64_t running = running_ranks(crew);
    int rank = (int)dice_roll(dice, CREW_SIZE);
    if (!running)
        return;
    while (!(running >> rank & 1))
        rank = (rank + 1) % CREW_SIZE;
    if (signal == SIGKILL)
        ranks_kill(crew->ranks, rank);
    else
        kill(ranks_pid(crew->ranks, rank), signal);
}

void crew_resume(const struct crew *crew) {
    for (int rank = 0; rank < CREW_SIZE; rank++)
        kill(ranks_pid(crew->ranks, rank), SIGCONT);
}

void crew_finish(struct crew *crew) {
    crew->dismissed = true;
    ranks_finish(crew->ranks);
    munmap(crew, sizeof *crew);
}
