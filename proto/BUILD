package(default_visibility = ["//:above_proto"])

exports_files(["include/colld_types.h"])

cc_library(
    name = "types",
    hdrs = ["include/colld_types.h"],
    includes = ["include"],
)

cc_library(
    name = "proto",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    deps = [":types"],
)
