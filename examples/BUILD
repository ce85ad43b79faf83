cc_binary(
    name = "conjugate_gradient",
    srcs = ["conjugate_gradient.c"],
    linkopts = ["-lm"],
    visibility = ["//:tools_and_tests"],
    deps = ["//client:static"],
)
