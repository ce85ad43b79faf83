cc_binary(
    name = "colldctl",
    srcs = glob([
        "**/*.c",
        "**/*.h",
    ]),
    linkopts = [
        "-linih",
        "-ljansson",
        "-lm",
        "-lncursesw",
        "-lsodium",
    ],
    visibility = ["//:tools_and_tests"],
    deps = [
        "//client:static",
        "//colls/algorithms",
        "//colls/cost",
        "//colls/plan",
        "//colls/select",
        "//colls/verify",
        "//proto",
    ],
)
