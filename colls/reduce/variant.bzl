"""Compiles the vector kernels for one instruction set."""

def kernel_variant(name, copts = []):
    """Defines a library that holds the kernel table `kernels_<name>`."""
    native.cc_library(
        name = name,
        srcs = ["//colls/reduce:vector_kernels.c"],
        copts = copts + ["-DKERNELS=kernels_" + name],
        deps = ["//colls/reduce:headers"],
    )
