/* Every collective for 1 to 9 ranks on 1 to 4 nodes, with the counts that are hard to divide. */
#include "tests/collectives/scenario.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_RANKS = 9 };

static int in_blocks(int rank, int ranks, int nodes) {
    return rank * nodes / ranks;
}

static int round_robin(int rank, int ranks, int nodes) {
    (void)ranks;
    return rank % nodes;
}

/* One node has most ranks, including the first and the last. The others have one each. */
static int unevenly(int rank, int ranks, int nodes) {
    (void)ranks;
    return rank < nodes ? nodes - 1 - rank : nodes - 1;
}

static const struct layout {
    const char *name;
    int nodes;
    int (*node_of)(int rank, int ranks, int nodes);
} layouts[] = {
    {"1 node", 1, in_blocks},
    {"2 nodes in blocks", 2, in_blocks},
    {"2 nodes round-robin", 2, round_robin},
    {"2 nodes unevenly", 2, unevenly},
    {"3 nodes in blocks", 3, in_blocks},
    {"3 nodes round-robin", 3, round_robin},
    {"3 nodes unevenly", 3, unevenly},
    {"4 nodes in blocks", 4, in_blocks},
    {"4 nodes round-robin", 4, round_robin},
    {"4 nodes unevenly", 4, unevenly},
};

static void run_counts(const struct rank *rank, enum collective collective, size_t *turn) {
    const size_t counts[] = {0, 1, (size_t)rank->size - 1, 13, 4099};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++, ++*turn) {
        struct trial trial = {collective, .count = counts[i], .root = (int)*turn, .seed = *turn};
        trial_run(rank, trial_in_way(trial, *turn));
    }
}

static void run_matrix(struct rank *rank) {
    static const struct {
        enum collective collective;
        const char *algorithm;
    } founding[] = {
        {COLL_ALLGATHER, "neighbor_exchange"}, {COLL_ALLGATHER, "neighbor_exchange level=flat"},
        {COLL_ALLREDUCE, "halving_allgather"}, {COLL_ALLREDUCE, "halving_allgather level=flat"},
        {COLL_ALLREDUCE, "rabenseifner"},      {COLL_ALLREDUCE, "rabenseifner level=flat"},
    };
    size_t turn = rank->size;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        run_counts(rank, collective, &turn);
    for (size_t i = 0; i < ARRAY_LEN(founding); i++) {
        rank_rejoin(rank, founding[i].algorithm);
        run_counts(rank, founding[i].collective, &turn);
    }
}

static void each_size_of_job_matches_the_model(void **state) {
    const struct layout *layout = *state;
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = layout->nodes});
    for (int ranks = layout->nodes; ranks <= MOST_RANKS; ranks++) {
        char placement[MOST_RANKS + 1] = "";
        for (int rank = 0; rank < ranks; rank++)
            placement[rank] = (char)('0' + layout->node_of(rank, ranks, layout->nodes));
        ranks_run(cluster, (struct ranks_options){placement, .body = run_matrix});
    }
}

/* As container runtimes do. */
static void refuse_reading_other_processes(struct rank *rank) {
    (void)rank;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {ARRAY_LEN(rules), rules};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    assert_int_equal(process_vm_readv(getpid(), NULL, 0, NULL, 0, 0), -1);
}

static const struct scenario scenarios[] = {
    {"256 MiB allreduce of ordinary memory",
     WORDS("00", "010"),
     ONLY(ALLREDUCE),
     {.count = 64 * MIB, .in_place = IN_PLACE_EVERYWHERE},
     .algorithms = WORDS("rabenseifner"),
     .one_way = true},
    {"256 MiB allreduce of shared memory",
     WORDS("01"),
     ONLY(ALLREDUCE),
     {.count = 64 * MIB, .shared_inputs = "y", .shared_outputs = "y", .calls = "n"},
     .algorithms = WORDS("halving_allgather"),
     .one_way = true},
    {"256 MiB allgather",
     WORDS("0110"),
     ONLY(ALLGATHER),
     {.count = 16 * MIB, .shared_outputs = "yn", .in_place = IN_PLACE_EVERYWHERE},
     .algorithms = WORDS("neighbor_exchange"),
     .one_way = true},
    {"256 MiB bcast",
     WORDS("011"),
     ONLY(BCAST),
     {.count = 64 * MIB, .shared_outputs = "yn"},
     .algorithms = WORDS(""),
     .one_way = true},
    {"process_vm_readv is refused",
     WORDS("00", "0101"),
     EVERY_COLLECTIVE,
     {.count = 100003},
     .algorithms = WORDS(""),
     .before_join = refuse_reading_other_processes},
    {"a non-commutative operation with ranks round-robin", WORDS("0101", "0120120"), REDUCTIONS,
     .trial = {.op = USER_MATRIX_PRODUCT, .operand_elements = 4, .count = 1009}},
    {"unequal and empty blocks", WORDS("000", "00112"), ONLY(ALLTOALLV) | ONLY(ALLTOALLW),
     .trial = {.count = 30011}},
    {"operands of the largest size",
     WORDS("000", "010"),
     REDUCTIONS,
     {.op = USER_LONG_SUM, .operand_elements = 16 * KIB, .count = 3},
     .algorithms = WORDS("")},
    {"more ranks on a node than sleepers have bits",
     WORDS("0000000000000000001"),
     EVERY_COLLECTIVE,
     {.count = 4099, .shared_inputs = "yyn", .calls = "bn"},
     .one_way = true},
};

int main(void) {
    return RUN_CLUSTER_ROWS(layouts, each_size_of_job_matches_the_model) +
           RUN_CLUSTER_ROWS(scenarios, scenario_matches_the_model);
}
