# colldctl looks for colld beside itself, as in an installation.
genrule(
    name = "programs",
    srcs = [
        "//daemon:colld",
        "//tools/colldctl",
    ],
    outs = [
        "bin/colld",
        "bin/colldctl",
    ],
    cmd = "cp $(SRCS) $(RULEDIR)/bin",
    visibility = ["//:tools_and_tests"],
)
