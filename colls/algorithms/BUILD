cc_library(
    name = "algorithms",
    srcs = glob([
        "**/*.c",
        "phases/*.h",
    ]) + ["algorithms.h"],
    hdrs = [
        "catalogue.h",
        "filter.h",
    ],
    textual_hdrs = ["algorithms.def"],
    visibility = ["//:above_colls"],
    deps = [
        "//colls/plan",
        "//proto",
    ],
)
