[cc_binary(
    name = name,
    srcs = [name.replace("-", "_") + ".c"],
    linkopts = ["-lm"],
    visibility = ["//:tools_and_tests"],
    deps = ["//client/adjoint:with_client"],
) for name in [
    "conjugate_gradient",
    "heat-inverse",
    "seeding",
    "surviving_jacobi",
]]
