/* MPI_Alloc_mem gives memory that colld works on without copies, or failing that, MPI's own. */
#include "client/mpi/communicator.h"

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr) {
    if (world.group && size > 0 && colld_alloc(world.group, (size_t)size, baseptr) == COLLD_OK)
        return MPI_SUCCESS;
    return PMPI_Alloc_mem(size, info, baseptr);
}

int MPI_Free_mem(void *base) {
    return colld_free(base) == COLLD_ERR_INVALID ? PMPI_Free_mem(base) : MPI_SUCCESS;
}
