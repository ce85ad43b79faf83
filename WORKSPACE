workspace(name = "colld")

load("//tools:openmpi.bzl", "openmpi_repository")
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

openmpi_repository(name = "openmpi")

ucx_repository(name = "ucx")
