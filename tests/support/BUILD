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

cc_test(
    name = "harness_test",
    size = "small",
    srcs = ["harness_test.c"],
    tags = ["no-sandbox"],
    deps = [":harness"],
)
