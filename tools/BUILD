exports_files([
    "bench.jq",
    "colld-private",
    "common.sh",
])

# The others look for colld beside themselves, as in an installation.
genrule(
    name = "programs",
    srcs = [
        "colld-private",
        "//daemon:colld",
        "//tools/colldctl",
    ],
    outs = [
        "bin/colld",
        "bin/colld-private",
        "bin/colldctl",
    ],
    cmd = "cp $(SRCS) $(RULEDIR)/bin",
    visibility = ["//:tools_and_tests"],
)
