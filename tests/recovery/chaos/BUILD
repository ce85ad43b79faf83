cc_test(
    name = "chaos_test",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    tags = ["no-sandbox"],
    deps = [
        "//proto",
        "//tests/faults/kit",
        "//tests/support:trials",
    ],
)
