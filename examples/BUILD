[cc_binary(
    name = name,
    srcs = [name + ".c"],
    linkopts = ["-lm"],
    visibility = ["//:tools_and_tests"],
    deps = ["//client:static"],
) for name in [
    "conjugate_gradient",
    "surviving_jacobi",
]]
