# The layers. Each folder's targets are visible only to the folders that may depend on it.

package_group(
    name = "above_proto",
    includes = [":above_kernels"],
    packages = ["//proto/..."],
)

package_group(
    name = "above_kernels",
    includes = [":above_colls"],
    packages = ["//client"],
)

package_group(
    name = "above_colls",
    includes = [":tools_and_tests"],
    packages = [
        "//colls/...",
        "//daemon/...",
    ],
)

package_group(
    name = "tools_and_tests",
    packages = [
        "//tests/...",
        "//tools/...",
    ],
)
