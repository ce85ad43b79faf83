load("//tests/faults/kit:suites.bzl", "kit_suites")

cc_binary(
    name = "libbrittle.so",
    srcs = ["brittle.c"],
    linkshared = True,
)

kit_suites(data = {"broken_connection_test.c": [":libbrittle.so"]})
