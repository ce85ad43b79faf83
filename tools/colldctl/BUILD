cc_binary(
    name = "colldctl",
    srcs = glob([
        "**/*.c",
        "**/*.h",
    ]),
    linkopts = [
        "-ljansson",
        "-lsodium",
    ],
    visibility = ["//:tools_and_tests"],
    deps = [
        "//colls/algorithms",
        "//colls/select",
        "//colls/verify",
        "//proto",
    ],
)
