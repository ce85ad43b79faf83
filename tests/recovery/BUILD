load("//tests/faults/kit:suites.bzl", "kit_suites")

kit_suites()

sh_test(
    name = "solver_test",
    srcs = ["solver_test.sh"],
    data = ["//examples:surviving_jacobi"],
    deps = ["//tests/tools:harness"],
)
