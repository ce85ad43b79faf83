# A measurement, not a test. on_mpi.c is for whichever MPI it is compared with.
cc_binary(
    name = "pairs",
    srcs = [
        "library.h",
        "on_colld.c",
        "pairs.c",
    ],
    deps = [
        "//client:static",
        "//proto",
        "//tools/faultbench:samples",
    ],
)
