#include "tests/faults/kit/survivors.h"

#include "tests/faults/kit/workload.h"

struct members members_of(const colld_group *group) {
    struct members members = {""};
    assert_in_range(colld_size(group), 1, sizeof members.text - 1);
    for (int rank = 0; rank < colld_size(group); rank++)
        members.text[rank] = (char)('0' + colld_world_rank(group, rank));
    return members;
}

colld_group *survivors_expect(const struct rank *rank, colld_group *group, const char *members) {
    colld_group *survivors;
    rank_note(rank, "shrinking %s to %s", members_of(group).text, members);
    assert_ok(colld_shrink(group, &survivors));
    assert_string_equal(members_of(survivors).text, members);
    assert_int_equal(colld_world_rank(survivors, colld_rank(survivors)), rank->rank);
    assert_ok(workload_try(survivors, (struct workload){.count = COUNT_CHUNKED}));
    return survivors;
}
