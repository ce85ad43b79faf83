cc_library(
    name = "verify",
    testonly = True,
    srcs = ["verify.c"],
    hdrs = ["verify.h"],
    deps = [
        "//client/adjoint:with_client",
        "//tests/support:trials",
    ],
)

[cc_test(
    name = source[:-2],
    size = "medium",
    srcs = [source],
    deps = [":verify"],
) for source in glob(["*_test.c"])]

sh_test(
    name = "examples_test",
    srcs = ["examples_test.sh"],
    data = [
        "//examples:heat-inverse",
        "//examples:seeding",
    ],
    deps = ["//tests/tools:harness"],
)
