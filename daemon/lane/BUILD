# The data plane: lanes, the executor and UCX.
cc_library(
    name = "lane",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "lanes.h",
            "share.h",
        ],
    ),
    hdrs = [
        "lanes.h",
        "share.h",
    ],
    linkopts = ["-levent_core"],
    visibility = [
        "//daemon:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//colls/algorithms",
        "//colls/local",
        "//colls/reduce",
        "//daemon/base",
        "//proto",
        "@ucx",
    ],
)
