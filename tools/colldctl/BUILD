cc_binary(
    name = "colldctl",
    srcs = glob([
        "**/*.c",
        "**/*.h",
    ]),
    linkopts = ["-ljansson"],
    visibility = ["//:tools_and_tests"],
    deps = [
        "//proto",
    ],
)
