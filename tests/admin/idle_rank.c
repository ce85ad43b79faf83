/* A rank that joins its job and makes no call, so that the others wait. */
#include <colld.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    colld_group *world;
    if (colld_join(NULL, &world) == COLLD_OK)
        pause();
    return EXIT_FAILURE;
}
