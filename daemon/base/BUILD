cc_library(
    name = "base",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//daemon:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//proto"],
)
