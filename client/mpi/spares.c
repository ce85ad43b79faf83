#include "client/mpi/spares.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SPARES = 32 };

struct spare {
    uint64_t name;
    colld_group *group;
    int size;
    int *members;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct spare *spares[MAX_SPARES + 1]; /* Oldest first. */
static int spare_count;

void spare_forget(struct spare *spare) {
    if (spare)
        free(spare->members);
    free(spare);
}

static void destroy(struct spare *spare) {
    if (spare)
        colld_group_free(spare->group);
    spare_forget(spare);
}

static struct spare *take_at(int index) {
    struct spare *taken = spares[index];
    spare_count--;
    memmove(&spares[index], &spares[index + 1],
            (size_t)(spare_count - index) * sizeof(struct spare *));
    return taken;
}

/* Ranks may have returned theirs in different orders, so the lowest name is the likeliest match. */
static struct spare *take_best(const int *members, int size) {
    pthread_mutex_lock(&lock);
    int best = -1;
    for (int i = 0; i < spare_count; i++)
        if (spares[i]->size == size && (best < 0 || spares[i]->name < spares[best]->name) &&
            memcmp(spares[i]->members, members, (size_t)size * sizeof(int)) == 0)
            best = i;
    struct spare *taken = best < 0 ? NULL : take_at(best);
    pthread_mutex_unlock(&lock);
    return taken;
}

/* Each bit is set on all ranks, or clear on all, only if they all offer the same. */
static bool is_offered_by_all(MPI_Comm comm, const struct spare *offer) {
    uint64_t bits[] = {offer ? offer->name : 0, offer ? ~offer->name : 0};
    REAL(Allreduce)(MPI_IN_PLACE, bits, ARRAY_LEN(bits), MPI_UINT64_T, MPI_BAND, comm);
    return (bits[0] | bits[1]) == UINT64_MAX;
}

struct spare *spare_claim(MPI_Comm comm, int *members, int size, uint64_t name) {
    struct spare *offer = take_best(members, size);
    if (is_offered_by_all(comm, offer)) {
        free(members);
        return offer;
    }
    destroy(offer);
    struct spare *fresh = record_create(sizeof *fresh);
    *fresh = (struct spare){.name = name, .size = size, .members = members};
    return fresh;
}

colld_group *spare_group(const struct spare *spare) {
    return spare->group;
}

void spare_return(struct spare *spare, colld_group *group) {
    spare->group = group;
    if (group && colld_check(group) == COLLD_OK) {
        pthread_mutex_lock(&lock);
        spares[spare_count++] = spare;
        spare = spare_count > MAX_SPARES ? take_at(0) : NULL;
        pthread_mutex_unlock(&lock);
    }
    destroy(spare);
}

void spares_close(void) {
    while (spare_count > 0)
        spare_forget(take_at(spare_count - 1));
}
