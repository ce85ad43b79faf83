cc_library(
    name = "parts",
    srcs = glob(
        [
            "*.c",
            "inspect/*.c",
        ],
        exclude = ["main.c"],
    ),
    hdrs = glob([
        "*.h",
        "inspect/*.h",
    ]),
    linkopts = [
        "-levent_extra",
        "-lhwloc",
        "-linih",
        "-ljansson",
        "-lsystemd",
    ],
    visibility = [
        "//tests/fuzz:__pkg__",
        "//tests/inspect:__pkg__",
    ],
    deps = [
        "//colls/algorithms",
        "//colls/plan",
        "//colls/select",
        "//daemon/base",
        "//daemon/lane",
        "//daemon/net",
        "//proto",
    ],
)

cc_binary(
    name = "colld",
    srcs = ["main.c"],
    # The guard on UCX's ports works by taking the place of libc's socket calls.
    linkopts = ["-Wl,--export-dynamic"],
    visibility = ["//:tools_and_tests"],
    deps = [":parts"],
)
