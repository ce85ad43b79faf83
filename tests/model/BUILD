sh_test(
    name = "wakeup_test",
    size = "medium",
    srcs = ["wakeup_test.sh"],
    data = ["wakeup.pml"],
    tags = ["no-sanitize"],
)
