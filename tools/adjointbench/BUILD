# A measurement, not a test. It is a rank: start it with colldctl run.
cc_binary(
    name = "adjointbench",
    testonly = True,
    srcs = ["adjointbench.c"],
    deps = [
        "//client/adjoint:with_client",
        "//proto",
        "//tools/faultbench:samples",
    ],
)
