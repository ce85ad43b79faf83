# Measurements, not tests. They borrow the tests' hosts and daemons, and so need root.
[cc_binary(
    name = name,
    testonly = True,
    srcs = [
        name + ".c",
        "samples.h",
    ],
    deps = [
        "//proto",
        "//tests/faults/kit",
    ],
) for name in [
    "detection",
    "neighbours",
]]
