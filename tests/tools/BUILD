sh_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.sh"],
    data = ["//tools:programs"],
    visibility = ["//:tools_and_tests"],
)

cc_binary(
    name = "summing_rank",
    testonly = True,
    srcs = ["summing_rank.c"],
    visibility = ["//:tools_and_tests"],
    deps = ["//client:static"],
)

# install_test.sh is not among them: it runs Bazel itself, so it is a stage of tools/test.
[sh_test(
    name = name,
    srcs = [name + ".sh"],
    data = [
        ":summing_rank",
        "//examples:conjugate_gradient",
    ],
    deps = [":harness"],
) for name in [
    "run_test",
    "status_test",
]]
