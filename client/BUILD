load("//tools:archive.bzl", "prelinked_archive")

package(default_visibility = ["//:tools_and_tests"])

exports_files(["include/colld.h"])

# Programs outside the project, and the MPI layer, see nothing but this.
cc_library(
    name = "api",
    hdrs = ["include/colld.h"],
    includes = ["include"],
    visibility = ["//visibility:public"],
    deps = ["//proto:types"],
)

cc_library(
    name = "static",
    srcs = glob([
        "*.c",
        "*.h",
        "pairs/*.c",
        "pairs/*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        ":api",
        "//colls/local",
        "//proto",
    ],
    alwayslink = True,
)

cc_binary(
    name = "libcolld-client.so.0",
    linkopts = [
        "-Wl,-soname,libcolld-client.so.0",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--as-needed,--no-undefined,-Bsymbolic",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "exports.lds",
        "//client/adjoint:with_client",
    ],
)

prelinked_archive(
    name = "archive",
    out = "libcolld-client.a",
    library = "//client/adjoint:with_client",
)
