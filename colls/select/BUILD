genrule(
    name = "embed_default_table",
    srcs = ["default.table"],
    outs = ["default_table.c"],
    cmd = """(
        echo 'const char default_table_text[] = ""'
        od -An -v -to1 $< | sed 's/ /\\\\/g; s/.*/"&"/'
        echo ';'
    ) > $@""",
)

cc_library(
    name = "select",
    srcs = glob(["*.c"]) + [":embed_default_table"],
    hdrs = glob(["*.h"]),
    visibility = ["//:above_colls"],
    deps = [
        "//colls/algorithms",
        "//proto",
    ],
)
