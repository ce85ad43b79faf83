/* A rank that adds up rank + 1 over the job three times, and prints the sum. Given a file name, it
 * then stays in the job until that file exists. */
#include <colld.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    colld_group *world;
    int sum = 0;
    colld_status status = colld_join(NULL, &world);
    for (int round = 0; round < 3 && status == COLLD_OK; round++) {
        int term = colld_rank(world) + 1;
        status = colld_allreduce(world, &term, &sum, 1, COLLD_INT32, COLLD_SUM, NULL);
    }
    if (status != COLLD_OK) {
        fprintf(stderr, "%s\n", colld_last_error());
        return EXIT_FAILURE;
    }
    printf("sum %d\n", sum);
    fflush(stdout);
    while (argc > 1 && access(argv[1], F_OK) != 0)
        usleep(10000);
    return colld_leave(world) == COLLD_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
