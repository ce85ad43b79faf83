workspace(name = "colld")

load("//tools:mpi.bzl", "mpi_repository")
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

mpi_repository(
    name = "mpich",
    package = "mpich",
)

mpi_repository(
    name = "openmpi",
    package = "ompi-c",
)

ucx_repository(name = "ucx")
