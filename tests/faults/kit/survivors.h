/* What a rank checks of the group that a shrink gives it. */
#pragma once

#include "tests/support/ranks.h"

/* A group's world ranks in order, as digits. */
struct members {
    char text[11];
};
struct members members_of(const colld_group *group);

/* The shrink must give a group of these world ranks, in which an allreduce works. */
colld_group *survivors_expect(const struct rank *rank, colld_group *group, const char *members);
