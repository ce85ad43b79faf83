{
    global: MPI_*; PMPI_*; MPIX_*; PMPIX_*;
    local: *;
};
