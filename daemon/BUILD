cc_binary(
    name = "colld",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    linkopts = [
        "-lhwloc",
        "-ljansson",
        # The guard on UCX's ports works by taking the place of libc's socket calls.
        "-Wl,--export-dynamic",
    ],
    visibility = ["//:tools_and_tests"],
    deps = [
        "//colls/algorithms",
        "//colls/select",
        "//daemon/base",
        "//daemon/lane",
        "//daemon/net",
        "//proto",
    ],
)
