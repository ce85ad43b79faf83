# What an administrator does. packages_test.sh is not among them, as it runs Bazel itself.

sh_library(
    name = "kit",
    testonly = True,
    srcs = ["exporters.sh"],
    data = [
        "//tests/tools:summing_rank",
        "//tools/packaging:files",
    ],
    deps = ["//tests/tools:harness"],
)

[sh_test(
    name = name,
    srcs = [name + ".sh"],
    tags = tags,
    deps = [":kit"],
) for name, tags in {
    "commands_test": ["no-sanitize"],
    "config_test": [],
    "metrics_test": [],
    "prometheus_test": ["manual"],
}.items()]
