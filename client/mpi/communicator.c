#include "client/mpi/communicator.h"

#include <stdlib.h>

/* Most programs make a few communicators and keep them. Later ones are likely to be short-lived,
 * and must show by their calls that a group will pay. */
enum { TRUSTED_BIRTHS = 64, PROBATION_CALLS = 256 };

/* On a thin communicator, up to this size the hop costs more than the daemon's transfer saves. */
enum { THIN_RANKS_PER_NODE = 2, HOP_BOUND_BYTES = 32 << 10 };

enum lineage { CHILD, ORPHAN, PERSISTENT_REQUEST };

colld_group *world;
struct handle_map communicators;

/* Those that this thread is freeing. Their attributes' callbacks may still make calls on them,
 * while another thread may already be given the same handle. */
static _Thread_local struct dying {
    struct communicator *communicator;
    struct dying *outer;
} * dying;

static uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

static uint64_t derive_name(uint64_t origin, enum lineage lineage, uint64_t number) {
    return scramble(scramble(origin + lineage + 1) ^ number);
}

static bool may_be_thin(int size, int most_nodes) {
    return !ledger_is_strict && most_nodes > 1 && size <= THIN_RANKS_PER_NODE * most_nodes;
}

static struct communicator *record(MPI_Comm handle, int rank, int size, uint64_t name,
                                   uint64_t birth_order) {
    struct communicator *made = record_create(sizeof *made);
    *made = (struct communicator){
        .density = may_be_thin(size, colld_node_count(world)) ? DENSITY_UNKNOWN : DENSITY_AMPLE,
        .rank = rank,
        .size = size,
        .handle = handle,
        .references = 1,
        .name = name,
        .birth_order = birth_order,
        .probation = birth_order > TRUSTED_BIRTHS && !ledger_is_strict ? PROBATION_CALLS : 0,
    };
    handle_map_put(&communicators, (uintptr_t)handle, made);
    return made;
}

void communicators_open(colld_group *joined) {
    world = joined;
    record(MPI_COMM_WORLD, colld_rank(world), colld_size(world), 0, 0)->group = world;
    record(MPI_COMM_SELF, 0, 1, 0, 0);
}

static void forget(void *record) {
    struct communicator *communicator = record;
    spare_forget(communicator->spare);
    free(communicator);
}

void communicators_close(void) {
    if (!world)
        return;
    handle_map_drain(&communicators, forget);
    spares_close();
    colld_leave(world);
    world = NULL;
}

struct communicator *communicator_find_dying(MPI_Comm handle) {
    for (const struct dying *entry = dying; entry; entry = entry->outer)
        if (entry->communicator->handle == handle)
            return entry->communicator;
    return NULL;
}

/* Each rank's place in the world, or MPI_UNDEFINED. The caller frees it. */
static int *list_members(MPI_Comm handle, int size) {
    int *ranks = record_create((size_t)size * sizeof(int));
    int *members = record_create((size_t)size * sizeof(int));
    for (int i = 0; i < size; i++)
        ranks[i] = members[i] = i;
    MPI_Group own, all;
    REAL(Comm_group)(handle, &own);
    REAL(Comm_group)(MPI_COMM_WORLD, &all);
    if (own != all) /* Open MPI translates in quadratic time. */
        REAL(Group_translate_ranks)(own, size, ranks, all, members);
    REAL(Group_free)(&own);
    REAL(Group_free)(&all);
    free(ranks);
    return members;
}

static bool lies_in_world(MPI_Comm handle, int size) {
    int is_inter = false;
    REAL(Comm_test_inter)(handle, &is_inter);
    if (is_inter)
        return false;
    int *members = list_members(handle, size);
    int inside = 0;
    while (inside < size && members[inside] != MPI_UNDEFINED)
        inside++;
    free(members);
    return inside == size;
}

struct origin {
    uint64_t name;
    uint64_t birth_order;
};

static struct origin next_child_of(struct communicator *parent) {
    uint64_t number = ++parent->children;
    return (struct origin){derive_name(parent->name, CHILD, number), parent->birth_order + number};
}

static struct origin name_orphan(MPI_Comm handle) {
    static _Atomic uint64_t orphans;
    uint64_t number = ++orphans;
    struct origin origin = {derive_name((uint64_t)colld_rank(world) << 32, ORPHAN, number), number};
    REAL(Bcast)(&origin, sizeof origin, MPI_BYTE, 0, handle);
    return origin;
}

void communicator_add(MPI_Comm parent_handle, MPI_Comm handle) {
    struct communicator *parent = communicator_find(parent_handle);
    struct origin origin = parent ? next_child_of(parent) : (struct origin){0};
    if (!world || handle == MPI_COMM_NULL)
        return;
    int rank, size;
    REAL(Comm_rank)(handle, &rank);
    REAL(Comm_size)(handle, &size);
    if (!parent && !lies_in_world(handle, size))
        return;
    if (!parent)
        origin = name_orphan(handle);
    struct communicator *made = record(handle, rank, size, origin.name, origin.birth_order);

    /* Strict mode allows no probation, so the short-lived pass their groups on instead. */
    if (ledger_is_strict && made->birth_order > TRUSTED_BIRTHS && size > 1) {
        made->spare = spare_claim(handle, list_members(handle, size), size, made->name);
        made->group = spare_group(made->spare);
    }
}

void communicator_add_unfinished_copy(MPI_Comm parent_handle, MPI_Comm handle) {
    struct communicator *parent = communicator_find(parent_handle);
    if (!parent)
        return;
    struct origin origin = next_child_of(parent);
    record(handle, parent->rank, parent->size, origin.name, origin.birth_order);
}

int communicator_remove(MPI_Comm *handle, int (*destructor)(MPI_Comm *)) {
    struct communicator *communicator =
        handle ? handle_map_get(&communicators, (uintptr_t)*handle) : NULL;
    if (!communicator)
        return destructor(handle);

    uintptr_t key = (uintptr_t)*handle;
    struct dying entry = {communicator, dying};
    dying = &entry;
    handle_map_put(&communicators, key, NULL);
    int code = destructor(handle);
    dying = entry.outer;
    if (code != MPI_SUCCESS) {
        handle_map_put(&communicators, key, communicator);
        return code;
    }
    communicator->handle = MPI_COMM_WORLD;
    communicator_release(communicator);
    return MPI_SUCCESS;
}

void communicator_release(struct communicator *communicator) {
    if (counter_add(&communicator->references, -1) > 0)
        return;
    if (communicator->spare)
        spare_return(communicator->spare, communicator->group);
    else
        colld_group_free(communicator->group);
    free(communicator);
}

static colld_status make_group(const struct communicator *communicator, uint64_t name,
                               colld_group **group) {
    int *members = list_members(communicator->handle, communicator->size);
    colld_status status = colld_group_named(world, members, communicator->size, name, group);
    free(members);
    return status;
}

static enum density find_density(const struct communicator *communicator) {
    int *members = list_members(communicator->handle, communicator->size);
    bool *is_counted = record_create((size_t)colld_node_count(world) * sizeof(bool));
    int nodes = 0;
    for (int i = 0; i < communicator->size; i++) {
        int node = colld_node(world, members[i]);
        nodes += !is_counted[node];
        is_counted[node] = true;
    }
    free(is_counted);
    free(members);
    return may_be_thin(communicator->size, nodes) ? DENSITY_THIN : DENSITY_AMPLE;
}

enum route communicator_weigh(struct communicator *communicator, size_t bytes, bool is_persistent) {
    if (communicator->probation > 0 && !is_persistent) {
        communicator->probation--;
        return ON_PROBATION;
    }
    if (communicator->density == DENSITY_UNKNOWN)
        communicator->density = find_density(communicator);
    return communicator->density == DENSITY_THIN && bytes <= HOP_BOUND_BYTES ? TOO_SMALL
                                                                             : OFFLOADED;
}

enum route communicator_enlist(struct communicator *communicator, bool may_block,
                               colld_status *status) {
    if (communicator->lacks_group)
        return NO_GROUP;
    if (communicator->failure != COLLD_OK) { /* The others have it, and would not join a vote. */
        *status = colld_set_error(communicator->failure,
                                  "an earlier call could not make the communicator's group");
        return OFFLOADED;
    }
    *status = make_group(communicator, communicator->name, &communicator->group);
    if (!may_block) {
        communicator->failure = *status;
        return OFFLOADED;
    }

    int failed = *status != COLLD_OK;
    REAL(Allreduce)(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, communicator->handle);
    if (!failed)
        return OFFLOADED;
    colld_group_free(communicator->group);
    communicator->group = NULL;
    communicator->lacks_group = true;
    return NO_GROUP;
}

colld_status communicator_make_private_group(struct communicator *communicator,
                                             colld_group **group) {
    uint64_t number = ++communicator->persistent_requests;
    return make_group(communicator, derive_name(communicator->name, PERSISTENT_REQUEST, number),
                      group);
}
