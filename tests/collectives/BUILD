cc_test(
    name = "property_test",
    size = "medium",
    srcs = ["property_test.c"],
    deps = [
        "//colls/algorithms",
        "//tests/support:trials",
    ],
)
