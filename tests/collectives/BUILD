package(default_testonly = True)

cc_library(
    name = "scenario",
    srcs = ["scenario.c"],
    hdrs = ["scenario.h"],
    deps = ["//tests/support:trials"],
)

[cc_test(
    name = name,
    size = "medium",
    srcs = [name + ".c"],
    # The matrix takes long under the sanitizers, where the property test draws from the same calls.
    tags = ["no-sanitize"] if name == "matrix_test" else [],
    deps = deps,
) for name, deps in {
    "catalogue_test": [
        "//colls/algorithms",
        "//tests/support:trials",
    ],
    "counters_test": [
        "//client:static",
        "//tests/support:trials",
    ],
    "known_faults_test": [":scenario"],
    "matrix_test": [":scenario"],
    "progress_test": ["//tests/support:trials"],
    "property_test": [
        "//client:static",
        "//colls/algorithms",
        "//tests/support:trials",
    ],
    "same_bits_test": ["//tests/support:trials"],
}.items()]

cc_test(
    name = "hosts_test",
    size = "small",
    srcs = ["hosts_test.c"],
    tags = ["no-sandbox"],
    deps = ["//tests/support:trials"],
)

cc_test(
    name = "huge_test",
    size = "enormous",
    srcs = ["huge_test.c"],
    tags = [
        "exclusive",
        "manual",
    ],
    deps = [
        ":scenario",
        "//tests/faults/kit",
    ],
)
