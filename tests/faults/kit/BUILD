# What the tests of faults, of isolation and of the daemon as a program share.
cc_library(
    name = "kit",
    testonly = True,
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//tests:__subpackages__",
        "//tools/faultbench:__pkg__",
    ],
    deps = [
        "//proto",
        "//tests/support:harness",
        "//tests/support:trials",
    ],
)
