sh_library(
    name = "hosts",
    testonly = True,
    srcs = ["hosts.sh"],
    data = [
        "on_host",
        "//tests/tools:summing_rank",
    ],
    visibility = ["//:tools_and_tests"],
    deps = ["//tests/tools:harness"],
)

cc_test(
    name = "identity_test",
    srcs = ["identity_test.c"],
    deps = [
        "//client:static",
        "//tests/support:rows",
    ],
)

sh_test(
    name = "bench_test",
    srcs = ["bench_test.sh"],
    data = ["//tools:bench.jq"],
    deps = ["//tests/tools:harness"],
)

# Those with "manual" install servers.
[sh_test(
    name = name,
    srcs = [script],
    args = args,
    data = [
        "slurm.sh",
        "//tools:common.sh",
    ],
    tags = ["no-sandbox"] + tags,
    deps = [":hosts"],
) for name, script, args, tags in [
    ("open_mpi_test", "mpirun_test.sh", ["mpirun.openmpi"], ["no-sanitize"]),
    ("hydra_test", "mpirun_test.sh", ["mpiexec.hydra"], []),
    ("ssh_test", "ssh_test.sh", [], []),
    ("sshd_test", "ssh_test.sh", ["sshd"], ["manual"]),
    ("slurm_test", "slurm_test.sh", [], ["manual"]),
]]
