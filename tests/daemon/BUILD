[cc_test(
    name = source[:-len(".c")],
    srcs = [source],
    tags = ["no-sandbox"],
    deps = [
        "//proto",
        "//tests/faults/kit",
        "//tests/support:trials",
    ],
) for source in glob(["*_test.c"])]
