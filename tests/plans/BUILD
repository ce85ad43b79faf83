[cc_test(
    name = name,
    size = size,
    srcs = [name + ".c"],
    # The proofs take long under the sanitizers, where other suites run the same code.
    tags = ["no-sanitize"] if name == "proof_test" else [],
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
