[cc_test(
    name = name,
    size = "medium",
    srcs = [
        name + ".c",
        "everywhere.h",
    ],
    deps = ["//tests/support:trials"] + deps,
) for name, deps in {
    "ahead_test": [],
    "arguments_test": ["//tests/support:arithmetic"],
    "completion_test": [],
    "groups_test": ["//tests/faults/kit"],
    "many_test": [],
    "memory_test": ["//tests/faults/kit"],
    "waking_test": ["//colls/local"],
}.items()]
