workspace(name = "colld")

load("//tools:ucx.bzl", "ucx_repository")

# Bazel would download these three. Local stand-ins keep the build offline.
[local_repository(
    name = name,
    path = "tools/bazel/" + name,
) for name in [
    "remote_coverage_tools",
    "rules_cc",
    "rules_java",
]]

ucx_repository(name = "ucx")
