[cc_test(
    name = name,
    size = "small",
    srcs = [name + ".c"],
    linkopts = ["-lcmocka"],
    deps = [
        "//colls/cost",
        "//colls/select",
        "//tests/support:rows",
    ],
) for name in [
    "check_test",
    "model_test",
]]

sh_library(
    name = "choices",
    testonly = True,
    srcs = ["choices.sh"],
    deps = ["//tests/tools:harness"],
)

[sh_test(
    name = name,
    size = "small",
    srcs = [name + ".sh"],
    deps = [":choices"],
) for name in [
    "explain_test",
    "import_test",
    "tune_test",
]]

cc_binary(
    name = "stampede_comparison",
    testonly = True,
    srcs = ["stampede_comparison.c"],
    linkopts = ["-lcmocka"],
    deps = [
        "//colls/select",
        "//tests/support:rows",
    ],
)

# Its inputs are outside the checkout, so Bazel must not cache its result.
sh_test(
    name = "published_test",
    size = "small",
    srcs = ["published_test.sh"],
    data = [":stampede_comparison"],
    tags = ["external"],
    deps = [":choices"],
)

cc_binary(
    name = "selector_bench",
    srcs = ["selector_bench.c"],
    deps = ["//colls/select"],
)
