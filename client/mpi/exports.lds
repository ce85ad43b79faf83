{
    global: MPI_*;
    local: *;
};
