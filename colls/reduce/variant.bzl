"""Compiles the vector kernels for one instruction set."""

def kernel_variant(name, copts = []):
    """Defines a library that holds the kernel table `kernels_<name>`."""
    native.cc_library(
        name = name,
        srcs = ["//colls/reduce:vector_kernels.c"],
        # Line numbers only: tracking variables through so much inlining doubles the compile time.
        copts = ["-g1", "-DKERNELS=kernels_" + name] + copts,
        deps = ["//colls/reduce:headers"],
    )
