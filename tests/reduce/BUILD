load("//colls/reduce:variant.bzl", "kernel_variant")

cc_library(
    name = "support",
    testonly = True,
    srcs = ["samples.c"],
    hdrs = ["samples.h"],
    deps = [
        "//colls/reduce",
        "//colls/reduce:headers",
        "//tests/support:arithmetic",
        "//tests/support:rows",
    ],
)

# AVX-512's width in baseline instructions, which checks its logic on any processor. The compiler
# takes such vectors apart lane by lane, and is slow to optimise the result.
kernel_variant(
    name = "wide",
    copts = [
        "-DVECTOR_BYTES=64",
        "-Wno-psabi",
        "-fno-inline",
        "-fno-sanitize=all",
        "-O1",
    ],
)

cc_test(
    name = "variants_test",
    size = "medium",
    srcs = ["variants_test.c"],
    deps = [
        ":support",
        ":wide",
    ],
)

[cc_test(
    name = name,
    size = "small",
    srcs = [name + ".c"],
    deps = [":support"],
) for name in [
    "half_test",
    "model_test",
    "promises_test",
    "reducer_test",
    "user_operation_test",
]]

sh_test(
    name = "aarch64_test",
    size = "medium",
    srcs = ["aarch64_test.sh"],
    data = ["//colls/reduce:sources"],
)
