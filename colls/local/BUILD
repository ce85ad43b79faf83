# The node-local engine, which ranks and the daemon's lanes both run.
cc_library(
    name = "local",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_kernels"],
    deps = [
        "//colls/reduce",
        "//proto",
    ],
)
