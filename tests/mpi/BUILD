MPIS = [
    "mpich",
    "openmpi",
]

# The tests build their programs with the MPI's own compilers, as a user would.
filegroup(
    name = "sources_and_layers",
    srcs = glob([
        "*.c",
        "*.h",
        "programs/*",
        "shims/*",
    ]) + ["//client:libcolld-client.so.0"] + [
        "//client/mpi:libcolld-mpi-%s.so" % mpi
        for mpi in MPIS
    ],
)

sh_library(
    name = "ranks",
    testonly = True,
    srcs = ["ranks.sh"],
    data = [":sources_and_layers"],
    deps = ["//tests/tools:harness"],
)

[sh_test(
    name = mpi + "_test",
    srcs = ["layer_test.sh"],
    args = [mpi],
    deps = [":ranks"],
) for mpi in MPIS]

[sh_binary(
    name = mpi + "_costs",
    testonly = True,
    srcs = ["costs.sh"],
    args = [mpi],
    data = [
        "//client:include/colld.h",
        "//proto:include/colld_types.h",
    ],
    deps = [":ranks"],
) for mpi in MPIS]

sh_test(
    name = "applications_test",
    srcs = ["applications_test.sh"],
    data = [
        ":sources_and_layers",
        "//tools:common.sh",
    ],
    tags = [
        "manual",
        "no-sandbox",
    ],
    deps = ["//tests/launch:hosts"],
)
