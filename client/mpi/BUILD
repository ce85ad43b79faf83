CLIENT = "//client:libcolld-client.so.0"

cc_binary(
    name = "libcolld-mpi-openmpi.so",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    # The client is linked by hand, because Bazel would add its own folders to the rpath.
    additional_linker_inputs = [
        "exports.lds",
        CLIENT,
    ],
    copts = ["-fno-plt"],
    linkopts = [
        "$(location %s)" % CLIENT,
        "-Wl,--as-needed,-z,defs",
        "-Wl,-rpath,$$ORIGIN",
        "-Wl,-soname,libcolld-mpi-openmpi.so",
        "-Wl,--version-script,$(location exports.lds)",
    ],
    linkshared = True,
    visibility = ["//:tools_and_tests"],
    deps = [
        "//client:api",
        "@openmpi",
    ],
)
