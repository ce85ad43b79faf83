/* Ranks that run different records, or meet a fault, get an error and never hang. */
#include "tests/adjoint/verify.h"

#include <ctype.h>
#include <signal.h>
#include <unistd.h>

enum { RANKS = 3, LONG = 20000 };

/* Each rank records all of these, and names them by a letter:
 *
 *     a, b  allreduces that look alike    s  a long scan      m  a max
 *     f, g  fences that look alike
 *     n, o  sends to the next rank        p, q  the receives of those from the rank before
 *
 * A rank's script reverses them, or with a capital runs their tangents. Then it ends the sweep.
 *
 *     =  a plain allreduce that looks like `a`
 *     z  sleep              !  abort the group      #  die
 */
static const struct row {
    const char *name;
    const char *scripts[RANKS];
    const char *error; /* Part of every rank's, or NULL if all is well. */
} rows[] = {
    {"collectives that look alike", {"a", "b", "a"}, "with another label"},
    {"a tangent and a reverse", {"a", "a", "A"}, "with another label"},
    {"a record and a plain call", {"=", "a", "a"}, "with another label"},
    {"a record and the end of the sweep", {"ba", "b", "ba"}, "called"},
    {"a scan that goes down the ranks", {"s", "s", "a"}, "called"},
    {"a max, which goes both ways", {"a", "m", "m"}, "called"},
    {"fences that look alike", {"g", "g", "f"}, "with another label"},
    {"a fence and a collective", {"f", "a", "f"}, "called"},
    {"different messages", {"o", "p", ""}, "different records"},
    {"a message and a collective", {"n", "a", "a"}, "different records"},
    {"a message and a fence", {"f", "n", "f"}, "different records"},
    {"messages that wait for each other", {"np", "np", "np"}, "waits in turn"},
    {"two that wait for each other while one is elsewhere", {"n", "P", "="}, "waits in turn"},
    {"a circle with a tail", {"n", "P", "n"}, "waits in turn"},
    {"a row of waiters behind a collective", {"n", "np", "a"}, "different records"},
    {"an adjoint that nobody takes", {"", "p", ""}, "different records"},
    {"an abort reaches a rank that waits for a message", {"n", "=", "!"}, "for the test"},
    {"so does a death", {"n", "=", "#"}, "rank 2"},
    {"slow ranks are waited for", {"na", "npa", "zpa"}, NULL},
    {"messages may be run in different orders", {"pqno", "qpno", "qpon"}, NULL},
    {"a rank may be sweeps ahead", {"nno", "ppq", ""}, NULL},
};

struct recording {
    colld_group *world;
    colld_ad *ad;
    colld_record *records['z'];
    double in[LONG], out[LONG];
};

static void record_messages(struct recording *all, int rank) {
    for (int i = 0; i < 2; i++) {
        colld_ad_request *send;
        assert_ok(colld_ad_send(all->ad, all->in, 1, COLLD_FLOAT64, (rank + 1) % RANKS, 0,
                                &all->records['n' + i], &send));
        assert_ok(colld_ad_recv(all->ad, all->out, 1, COLLD_FLOAT64, COLLD_ANY, 0, NULL,
                                &all->records['p' + i], NULL));
        assert_ok(colld_ad_wait(send));
    }
}

static void record_all(struct recording *all, int rank) {
    colld_ad *ad = all->ad;
    colld_ad_window *window;
    assert_ok(colld_ad_window_create(ad, all->out, sizeof(double), &window));
    for (int i = 0; i < 2; i++) {
        assert_ok(colld_ad_fence(window, &all->records['f' + i]));
        assert_ok(colld_ad_allreduce(ad, all->in, all->out, 1, COLLD_FLOAT64, COLLD_SUM,
                                     &all->records['a' + i], NULL));
    }
    assert_ok(colld_ad_window_free(window));
    assert_ok(colld_ad_scan(ad, all->in, all->out, LONG, COLLD_FLOAT64, COLLD_SUM,
                            &all->records['s'], NULL));
    assert_ok(colld_ad_reduce(ad, all->in, all->out, 1, COLLD_FLOAT64, COLLD_MAX, 0,
                              &all->records['m'], NULL));
    record_messages(all, rank);
}

static colld_status act(struct recording *all, char letter) {
    switch (letter) {
    case '=':
        return colld_allreduce(all->world, all->in, all->out, 1, COLLD_FLOAT64, COLLD_SUM, NULL);
    case 'z':
        return usleep(900000) == 0 ? COLLD_OK : COLLD_ERR_INVALID;
    case '!':
        assert_ok(colld_abort(all->world, "for the test"));
        return colld_check(all->world);
    case '#':
        raise(SIGKILL);
        return COLLD_OK;
    case 'f':
    case 'g':
        return colld_record_reverse_epoch(all->records[(int)letter], all->out, NULL, 0);
    default:
        return isupper(letter)
                   ? colld_record_tangent(all->records[tolower(letter)], all->in, all->out)
                   : colld_record_reverse(all->records[(int)letter], all->in, all->out);
    }
}

static void follow_script(struct rank *rank) {
    const struct row *row = rank->context;
    static struct recording all;
    all.world = rank->world;
    assert_ok(colld_ad_create(rank->world, NULL, &all.ad));
    record_all(&all, rank->rank);
    rank_meet(rank);

    colld_status status = COLLD_OK;
    for (const char *letter = row->scripts[rank->rank]; *letter && status == COLLD_OK; letter++)
        status = act(&all, *letter);
    if (status == COLLD_OK)
        status = colld_ad_end_sweep(all.ad);
    if (row->error)
        assert_int_not_equal(status, COLLD_OK);
    assert_status(status, row->error ? status : COLLD_OK, row->error ? row->error : "");

    /* Nobody frees anything before rank 0 has its error, so that this is not what frees it. */
    rank_step(rank);
    ranks_await_step(rank->ranks, 0, 2);
    ranks_await_step(rank->ranks, 1, 2);
    assert_int_equal(colld_ad_free(all.ad) == COLLD_OK, row->error == NULL);
    for (size_t i = 0; i < ARRAY_LEN(all.records); i++)
        colld_record_free(all.records[i]);
}

/* The two placements run at once, since they mostly wait. */
static void ends_as_it_should(void **state) {
    const struct row *row = *state;
    const struct cluster *cluster = shared_cluster();
    struct ranks_options options = {"000", follow_script, row,
                                    .doomed = row->scripts[2][0] == '#' ? 4 : 0};
    struct ranks *local = ranks_start(cluster, options);
    options.placement = "010";
    ranks_run(cluster, options);
    ranks_finish(local);
}

int main(void) {
    int failures = RUN_ROWS(rows, ends_as_it_should);
    return failures + (clusters_stop(NULL) != 0);
}
