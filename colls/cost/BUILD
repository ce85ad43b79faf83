cc_library(
    name = "cost",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_colls"],
    deps = [
        "//colls/algorithms",
        "//colls/plan",
        "//colls/select",
        "//colls/verify",
        "//proto",
    ],
)
