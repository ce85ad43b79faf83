# libFuzzer programs. They need --config=fuzz, so `//...` leaves them to tools/fuzz.

package(default_testonly = True)

cc_library(
    name = "tape",
    srcs = ["tape.c"],
    hdrs = [
        "fuzzer.h",
        "tape.h",
    ],
    tags = ["manual"],
    deps = ["//proto"],
)

# Each has its modules, the functions that they stand in for, and what it drives.
[cc_library(
    name = name,
    srcs = [module + ".c" for module in modules],
    hdrs = glob([module + ".h" for module in modules]),
    linkopts = ["-Wl,--wrap=" + function for function in stand_ins],
    tags = ["manual"],
    deps = [":tape"] + deps,
    alwayslink = True,
) for name, modules, stand_ins, deps in [
    (
        "data_plane",
        ["data_plane", "fences", "posts", "wire"],
        ["memfd_map", "munmap", "transport_connect", "transport_disconnect", "transport_send"],
        ["//daemon/lane"],
    ),
    (
        "control_plane",
        ["control_plane", "peers", "visitors"],
        [
            "channel_create",
            "channel_destroy",
            "channel_heard_ns",
            "channel_send",
            "service_new_id",
            "unguarded_connect",
        ],
        ["//daemon:parts"],
    ),
]]

[cc_binary(
    name = name + "_fuzzer",
    srcs = [name + "_fuzzer.c"],
    tags = ["manual"],
    deps = [
        ":tape",
        subject,
    ],
) for name, subject in {
    "attach": ":control_plane",
    "board": ":data_plane",
    "channel": "//daemon/net",
    "control": ":control_plane",
    "data": ":data_plane",
    "pipe": ":data_plane",
    "table": "//colls/select",
}.items()]
