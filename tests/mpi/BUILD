cc_binary(
    name = "checker",
    testonly = True,
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//proto",
        "@openmpi",
    ],
)

sh_test(
    name = "layer_test",
    srcs = ["layer_test.sh"],
    data = [
        ":checker",
        "//client:libcolld-client.so.0",
        "//client/mpi:libcolld-mpi-openmpi.so",
    ],
    deps = ["//tests/tools:harness"],
)
