"""The headers of an MPI that pkg-config finds. Without it, wildcards skip what needs them."""

_BUILD = """
cc_library(
    name = "headers",
    hdrs = glob(["include/mpi*.h"]),
    includes = ["include"],
    target_compatible_with = {requirements},
    visibility = ["//visibility:public"],
)

constraint_setting(name = "presence")

constraint_value(
    name = "installed",
    constraint_setting = ":presence",
)
"""

def _mpi_repository(context):
    headers = context.execute(["pkg-config", context.attr.package, "--variable=includedir"]).stdout.strip()
    if headers:
        context.symlink(headers, "include")
    context.file("BUILD", _BUILD.format(requirements = [] if headers else [":installed"]))

mpi_repository = repository_rule(
    implementation = _mpi_repository,
    attrs = {"package": attr.string(mandatory = True, doc = "Its name in pkg-config.")},
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)
