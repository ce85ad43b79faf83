exports_files(["include/colld_adjoint.h"])

# It sees only the public API.
cc_library(
    name = "adjoint",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    hdrs = ["include/colld_adjoint.h"],
    # The loops over elements are written once for both types, and need splitting and vectorising.
    copts = ["-O3"],
    includes = ["include"],
    deps = ["//client:api"],
    alwayslink = True,
)

# All of libcolld-client.
cc_library(
    name = "with_client",
    visibility = ["//visibility:public"],
    deps = [
        ":adjoint",
        "//client:static",
    ],
)
