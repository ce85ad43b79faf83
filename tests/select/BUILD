[cc_test(
    name = name,
    size = "small",
    srcs = [name + ".c"],
    linkopts = ["-lcmocka"],
    deps = [
        "//colls/algorithms",
        "//colls/select",
        "//proto",
        "//tests/support:rows",
    ],
) for name in [
    "selector_test",
    "table_test",
]]

sh_test(
    name = "command_test",
    size = "small",
    srcs = ["command_test.sh"],
    deps = ["//tests/tools:harness"],
)
