# Measurements, not tests. They borrow the tests' hosts and daemons, and so need root.
[cc_binary(
    name = name,
    testonly = True,
    srcs = [name + ".c"],
    deps = [
        ":samples",
        "//proto",
        "//tests/faults/kit",
    ],
) for name in [
    "detection",
    "neighbours",
]]

cc_library(
    name = "samples",
    hdrs = ["samples.h"],
    visibility = ["//tools:__subpackages__"],
)
