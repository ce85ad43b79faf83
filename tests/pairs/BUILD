load("//tests/faults/kit:suites.bzl", "kit_suites")

kit_suites()
