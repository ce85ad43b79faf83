#include "tools/colldctl/measure/probe.h"

#include "tools/colldctl/allocate.h"

/* The bytes that one more element in each block adds to the size. */
static uint64_t size_step(const struct probe *probe) {
    bool per_rank = collective_is_per_rank(&collectives[probe->collective]);
    return type_bytes(probe->type) * (per_rank ? probe->ranks : 1);
}

uint64_t probe_bytes(const struct probe *probe) {
    return probe->count * size_step(probe);
}

void probe_resize(struct probe *probe, uint64_t bytes) {
    probe->count = probe->collective == COLL_BARRIER ? 0 : MAX(bytes / size_step(probe), 1);
    if (collectives[probe->collective].sizes == SIZES_EQUAL)
        return;
    probe_fini(probe);
    probe->counts = must_allocate(probe->ranks, sizeof *probe->counts);
    probe->displacements = must_allocate(probe->ranks, sizeof *probe->displacements);
    probe->offsets = must_allocate(probe->ranks, sizeof *probe->offsets);
    probe->types = must_allocate(probe->ranks, sizeof *probe->types);
    for (int rank = 0; rank < probe->ranks; rank++) {
        probe->counts[rank] = probe->count;
        probe->displacements[rank] = rank * probe->count;
        probe->offsets[rank] = rank * probe->count * type_bytes(probe->type);
        probe->types[rank] = probe->type;
    }
}

void probe_fini(struct probe *probe) {
    free(probe->counts);
    free(probe->displacements);
    free(probe->offsets);
    free(probe->types);
}

colld_status probe_call(const struct probe *probe, colld_group *group, colld_request **request) {
    void *in = probe->in, *out = probe->out;
    const size_t count = probe->count, *counts = probe->counts, *places = probe->displacements;
    colld_type type = probe->type;
    switch (probe->collective) {
    case COLL_BCAST:
        return colld_bcast(group, colld_rank(group) == 0 ? in : out, count, type, 0, request);
    case COLL_REDUCE:
        return colld_reduce(group, in, out, count, type, probe->op, 0, request);
    case COLL_ALLREDUCE:
        return colld_allreduce(group, in, out, count, type, probe->op, request);
    case COLL_GATHER:
        return colld_gather(group, in, out, count, type, 0, request);
    case COLL_GATHERV:
        return colld_gatherv(group, in, count, out, counts, places, type, 0, request);
    case COLL_SCATTER:
        return colld_scatter(group, in, out, count, type, 0, request);
    case COLL_SCATTERV:
        return colld_scatterv(group, in, counts, places, out, count, type, 0, request);
    case COLL_ALLGATHER:
        return colld_allgather(group, in, out, count, type, request);
    case COLL_ALLGATHERV:
        return colld_allgatherv(group, in, out, counts, places, type, request);
    case COLL_ALLTOALL:
        return colld_alltoall(group, in, out, count, type, request);
    case COLL_ALLTOALLV:
        return colld_alltoallv(group, in, counts, places, out, counts, places, type, request);
    case COLL_ALLTOALLW:
        return colld_alltoallw(group, in, counts, probe->offsets, probe->types, out, counts,
                               probe->offsets, probe->types, request);
    case COLL_REDUCE_SCATTER:
        return colld_reduce_scatter(group, in, out, counts, type, probe->op, request);
    case COLL_REDUCE_SCATTER_BLOCK:
        return colld_reduce_scatter_block(group, in, out, count, type, probe->op, request);
    case COLL_SCAN:
        return colld_scan(group, in, out, count, type, probe->op, request);
    case COLL_EXSCAN:
        return colld_exscan(group, in, out, count, type, probe->op, request);
    default:
        return colld_barrier(group, request);
    }
}
