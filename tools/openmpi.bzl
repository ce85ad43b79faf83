"""The Open MPI that pkg-config finds. Without one, wildcards skip the targets that need it."""

_BUILD = """
cc_library(
    name = "openmpi",
    hdrs = glob(["include/mpi*.h"]),
    includes = ["include"],
    linkopts = {linkopts},
    target_compatible_with = {requirements},
    visibility = ["//visibility:public"],
)

constraint_setting(name = "presence")

constraint_value(
    name = "installed",
    constraint_setting = ":presence",
)
"""

def _ask(context, questions):
    result = context.execute(["pkg-config", "ompi-c"] + questions)
    return [word for word in result.stdout.strip().split(" ") if word]

def _openmpi_repository(context):
    headers = _ask(context, ["--variable=includedir"])
    if headers:
        context.symlink(headers[0], "include")

    # No rpath: the layer must use whichever libmpi.so.40 the program brings.
    context.file("BUILD", _BUILD.format(
        linkopts = _ask(context, ["--libs-only-L", "--libs-only-l"]),
        requirements = [] if headers else [":installed"],
    ))

openmpi_repository = repository_rule(
    implementation = _openmpi_repository,
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)
