cc_library(
    name = "verify",
    srcs = glob(["*.c"]) + [
        "bitsets.h",
        "checks.h",
        "expression.h",
    ],
    hdrs = [
        "cost.h",
        "schedule.h",
        "finding.h",
        "plan_set.h",
        "verify.h",
    ],
    visibility = ["//:above_colls"],
    deps = [
        "//colls/algorithms",
        "//colls/plan",
        "//proto",
    ],
)
