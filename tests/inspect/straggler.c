/* Usage: straggler LATE_RANK STEP_US
 * A solver's pattern of calls, in which one rank takes five times as long over each step. It goes
 * on until a call fails. */
#include <colld.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 8192, STEPS_PER_CHECK = 4 };

static colld_status step(colld_group *world, unsigned number, useconds_t work_us) {
    static double values[COUNT];
    usleep(work_us);
    colld_status status =
        colld_allreduce(world, values, values, COUNT, COLLD_FLOAT64, COLLD_SUM, NULL);
    if (status != COLLD_OK || number % STEPS_PER_CHECK != 0)
        return status;
    return colld_bcast(world, values, 1, COLLD_FLOAT64, 0, NULL);
}

int main(int argc, char **argv) {
    colld_group *world;
    if (argc != 3)
        return 2;
    if (colld_join(NULL, &world) == COLLD_OK) {
        bool is_late = colld_rank(world) == strtol(argv[1], NULL, 10);
        useconds_t work_us = (useconds_t)strtoul(argv[2], NULL, 10) * (is_late ? 5 : 1);
        for (unsigned number = 0; step(world, number, work_us) == COLLD_OK; number++)
            continue;
        colld_leave(world);
    }
    fprintf(stderr, "%s\n", colld_last_error());
    return EXIT_FAILURE;
}
