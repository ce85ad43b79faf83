# What an administrator does. packages_test.sh is not among them, as it runs Bazel itself.

cc_binary(
    name = "idle_rank",
    testonly = True,
    srcs = ["idle_rank.c"],
    deps = ["//client:static"],
)

sh_library(
    name = "kit",
    testonly = True,
    srcs = ["exporters.sh"],
    data = [
        ":idle_rank",
        "//tests/tools:summing_rank",
        "//tools/packaging:files",
    ],
    deps = ["//tests/tools:harness"],
)

sh_test(
    name = "upgrade_test",
    srcs = ["upgrade_test.sh"],
    data = ["//tools/packaging:files"],
    tags = [
        "no-sandbox",
        "no-sanitize",
    ],
    deps = ["//tests/launch:hosts"],
)

[sh_test(
    name = name,
    srcs = [name + ".sh"],
    tags = tags,
    deps = [":kit"],
) for name, tags in {
    "commands_test": ["no-sanitize"],
    "config_test": [],
    "doctor_test": [],
    "metrics_test": [],
    "prometheus_test": ["manual"],
}.items()]
