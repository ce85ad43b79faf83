# The control channel between daemons, and the guard on UCX's ports.
cc_library(
    name = "net",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = [
        "-levent_core",
        "-lsodium",
    ],
    visibility = [
        "//daemon:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//daemon/base",
        "//proto",
    ],
    alwayslink = True,
)
