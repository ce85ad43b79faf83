"""The machine's UCX, or the one under $UCX_PREFIX."""

_BUILD = """
cc_library(
    name = "ucx",
    hdrs = glob(["include/**/*.h", "include/**/*.def", "include/**/*.inl"]),
    includes = ["include"],
    # Newer headers use these GNU keywords, which C11 lacks.
    defines = ["asm=__asm__", "typeof=__typeof__"],
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _ucx_repository(context):
    prefix = context.os.environ.get("UCX_PREFIX", "")
    linkopts = ["-lucp", "-lucs"]
    if prefix:
        if not context.path(prefix + "/include/ucp/api/ucp.h").exists:
            fail("UCX_PREFIX=%s has no include/ucp/api/ucp.h" % prefix)
        for folder in ["ucm", "ucp", "ucs", "uct"]:
            context.symlink(prefix + "/include/" + folder, "include/" + folder)
        linkopts = ["-L%s/lib" % prefix, "-Wl,-rpath,%s/lib" % prefix] + linkopts
    context.file("BUILD", _BUILD.format(linkopts = linkopts))

ucx_repository = repository_rule(
    implementation = _ucx_repository,
    environ = ["UCX_PREFIX"],
    local = True,
)
