TABLES = {
    "default_table": "default.table",
    "mvapich2_stampede_table": "//tables:mvapich2-stampede.table",
}

[genrule(
    name = name,
    srcs = [file],
    outs = [name + ".c"],
    cmd = """(
        echo 'const char %s_text[] = ""'
        od -An -v -to1 $< | sed 's/ /\\\\/g; s/.*/"&"/'
        echo ';'
    ) > $@""" % name,
) for name, file in TABLES.items()]

cc_library(
    name = "select",
    srcs = glob(["*.c"]) + TABLES.keys(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_colls"],
    deps = [
        "//colls/algorithms",
        "//colls/plan",
        "//proto",
    ],
)
