[cc_test(
    name = name,
    size = size,
    srcs = [name + ".c"],
    deps = [
        "//colls/algorithms",
        "//colls/plan",
        "//colls/verify",
        "//proto",
        "//tests/support:rows",
    ],
) for name, size in {
    "builder_test": "small",
    "catalogue_test": "small",
    "cost_test": "small",
    "damage_test": "small",
    "proof_test": "medium",
}.items()]
