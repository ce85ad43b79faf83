/* MPI_Alloc_mem gives memory that colld works on without copies, or failing that, MPI's own. */
#include "client/mpi/communicator.h"

/* They may ask for an alignment or a kind of memory. */
static bool has_hints(MPI_Info info) {
    int keys = 0;
    return info != MPI_INFO_NULL && (REAL(Info_get_nkeys)(info, &keys) != MPI_SUCCESS || keys > 0);
}

ENTRY(Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr), (size, info, baseptr)) {
    if (world && size > 0 && !has_hints(info) &&
        colld_alloc(world, (size_t)size, baseptr) == COLLD_OK)
        return MPI_SUCCESS;
    return REAL(Alloc_mem)(size, info, baseptr);
}

SEALED_ENTRY(Free_mem, (void *base)) {
    return colld_free(base) == COLLD_ERR_INVALID ? REAL(Free_mem)(base) : MPI_SUCCESS;
}
