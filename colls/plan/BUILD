cc_library(
    name = "plan",
    srcs = glob(["*.c"]) + ["edges.h"],
    hdrs = [
        "array.h",
        "builder.h",
        "plan.h",
    ],
    visibility = ["//:above_colls"],
    deps = ["//proto"],
)
