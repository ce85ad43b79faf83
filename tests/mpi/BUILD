# The test builds its programs with the MPI's own compilers, as a user would.
[sh_test(
    name = mpi + "_test",
    srcs = ["layer_test.sh"],
    args = [mpi],
    data = glob([
        "*.c",
        "*.h",
        "*.F90",
        "shims/*.c",
    ]) + [
        "//client:libcolld-client.so.0",
        "//client/mpi:libcolld-mpi-mpich.so",
        "//client/mpi:libcolld-mpi-openmpi.so",
    ],
    deps = ["//tests/tools:harness"],
) for mpi in [
    "mpich",
    "openmpi",
]]
