/* What a seed means when every rank has a copy of the result.
 *
 *     cc seeding.c $(pkg-config --cflags --libs colld-client) -o seeding
 *     colldctl run -n 3 -- ./seeding
 *
 * Rank r holds x = r + 1, and all compute s, the sum of the squares. One record serves all seeds.
 */
#include <colld_adjoint.h>
#include <stdio.h>
#include <stdlib.h>

static void must(colld_status status) {
    if (status != COLLD_OK) {
        fprintf(stderr, "%s\n", colld_last_error());
        exit(EXIT_FAILURE);
    }
}

/* What the seed of s contributes to the adjoint of x. */
static double reverse(colld_record *sum, double x, double s_bar) {
    double square_bar = 0;
    must(colld_record_reverse(sum, &square_bar, &s_bar));
    return 2 * x * square_bar;
}

static void show(colld_group *world, const char *objective, double x_bar) {
    double *all = malloc((size_t)colld_size(world) * sizeof *all);
    must(colld_gather(world, &x_bar, all, 1, COLLD_FLOAT64, 0, NULL));
    if (colld_rank(world) == 0) {
        printf("%s:", objective);
        for (int rank = 0; rank < colld_size(world); rank++)
            printf(" %g", all[rank]);
        printf("\n");
    }
    free(all);
}

int main(void) {
    colld_group *world;
    colld_ad *ad;
    colld_record *sum;
    must(colld_join(NULL, &world));
    must(colld_ad_create(world, NULL, &ad));
    int rank = colld_rank(world);

    double x = rank + 1, square = x * x, s;
    must(colld_ad_allreduce(ad, &square, &s, 1, COLLD_FLOAT64, COLLD_SUM, &sum, NULL));

    show(world, "s, seeded once", reverse(sum, x, rank == 0));
    show(world, "s, with the seed shared out", reverse(sum, x, 1.0 / colld_size(world)));
    show(world, "s on every rank", reverse(sum, x, 1));
    show(world, "s * x on every rank", s + reverse(sum, x, x));

    colld_record_free(sum);
    must(colld_ad_free(ad));
    must(colld_leave(world));
    return EXIT_SUCCESS;
}
