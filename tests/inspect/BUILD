# colldctl why, top, trace, abort, drain and status --cluster.

package(default_testonly = True)

cc_library(
    name = "command",
    srcs = ["command.c"],
    hdrs = ["command.h"],
    data = ["//tools/colldctl"],
    deps = ["//tests/faults/kit"],
)

# They make namespaces, so have no sandbox.
[cc_test(
    name = source[:-len(".c")],
    srcs = [source],
    tags = ["no-sandbox"],
    deps = [
        ":command",
        "//proto",
    ],
) for source in glob(["*_test.c"])]

cc_binary(
    name = "straggler",
    srcs = ["straggler.c"],
    deps = ["//client:static"],
)

sh_test(
    name = "top_test",
    srcs = ["top_test.sh"],
    data = [":straggler"],
    deps = ["//tests/tools:harness"],
)

cc_binary(
    name = "journal_bench",
    srcs = ["journal_bench.c"],
    deps = ["//proto"],
)

cc_binary(
    name = "libskew.so",
    srcs = ["skew.c"],
    linkshared = True,
)

# A sanitizer must be the first library that is loaded.
sh_test(
    name = "clocks_test",
    srcs = ["clocks_test.sh"],
    data = [
        ":libskew.so",
        "//tests/tools:summing_rank",
    ],
    tags = ["no-sanitize"],
    deps = ["//tests/tools:harness"],
)

cc_test(
    name = "witness_test",
    srcs = ["witness_check.c"],
    linkopts = ["-Wl,--wrap=link_send,--wrap=job_find,--wrap=remains_find"],
    deps = [
        "//daemon:parts",
        "//tests/support:rows",
    ],
)
