load(":variant.bzl", "kernel_variant")

package(default_visibility = ["//tests/reduce:__pkg__"])

exports_files(["vector_kernels.c"])

config_setting(
    name = "x86_64",
    values = {"cpu": "k8"},
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
)

cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    deps = ["//proto"],
)

kernel_variant(name = "portable")

kernel_variant(
    name = "avx2",
    copts = [
        "-mavx2",
        "-mf16c",
    ],
)

kernel_variant(
    name = "avx512",
    copts = [
        "-mavx512bw",
        "-mavx512dq",
        "-mavx512vl",
    ],
)

cc_library(
    name = "reduce",
    srcs = glob(
        ["*.c"],
        exclude = ["vector_kernels.c"],
    ),
    hdrs = ["reduce.h"],
    copts = ["-fstack-clash-protection"],  # Tiles can be larger than a thread's guard page.
    visibility = ["//:above_kernels"],
    deps = [
        ":headers",
        ":portable",
        "//proto",
    ] + select({
        ":x86_64": [
            ":avx2",
            ":avx512",
        ],
        "//conditions:default": [],
    }),
)
