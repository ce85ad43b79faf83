package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

cc_library(
    name = "rows",
    hdrs = ["rows.h"],
    linkopts = ["-lcmocka"],
    deps = ["//proto"],
)

cc_library(
    name = "arithmetic",
    srcs = [
        "arithmetic.c",
        "numbers.c",
    ],
    hdrs = [
        "arithmetic.h",
        "numbers.h",
    ],
    linkopts = ["-lm"],
    deps = ["//proto"],
)

# Real daemons and ranks. A test that asks for `own_hosts` needs tags = ["no-sandbox"].
cc_library(
    name = "harness",
    srcs = [
        "cluster.c",
        "folder.c",
        "hosts.c",
        "process.c",
        "ranks.c",
    ],
    hdrs = [
        "cluster.h",
        "folder.h",
        "hosts.h",
        "process.h",
        "ranks.h",
    ],
    data = ["//daemon:colld"],
    linkopts = ["-ljansson"],
    deps = [
        ":rows",
        "//client:static",
        "//proto",
    ],
)

# Runs any collective, and compares it with a serial model.
cc_library(
    name = "trials",
    srcs = [
        "attempt.c",
        "buffer.c",
        "dispatch.c",
        "inputs.c",
        "inputs.h",
        "model.c",
        "trial.c",
        "user_ops.c",
    ],
    hdrs = [
        "attempt.h",
        "buffer.h",
        "dice.h",
        "dispatch.h",
        "model.h",
        "trial.h",
        "user_ops.h",
    ],
    deps = [
        ":arithmetic",
        ":harness",
    ],
)

cc_test(
    name = "harness_test",
    size = "small",
    srcs = ["harness_test.c"],
    tags = ["no-sandbox"],
    deps = [":harness"],
)

cc_test(
    name = "attempt_test",
    size = "small",
    srcs = ["attempt_test.c"],
    deps = [":trials"],
)
