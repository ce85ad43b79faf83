CLIENT = "//client:libcolld-client.so.0"

[cc_binary(
    name = "libcolld-mpi-%s.so" % mpi,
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
        "-ldl",
        "-Wl,--as-needed,-z,defs,-Bsymbolic",
        "-Wl,-rpath,$$ORIGIN",
        "-Wl,-soname,libcolld-mpi-%s.so" % mpi,
        "-Wl,--version-script,$(location exports.lds)",
    ],
    linkshared = True,
    visibility = ["//:tools_and_tests"],
    deps = [
        "//client:api",
        "@%s//:headers" % mpi,
    ],
) for mpi in [
    "mpich",
    "openmpi",
]]
