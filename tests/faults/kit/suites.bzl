"""Test programs that are built on the kit."""

def kit_suites():
    """Makes a test of each *_test.c in the package. They make namespaces, so have no sandbox."""
    for source in native.glob(["*_test.c"]):
        native.cc_test(
            name = source[:-len(".c")],
            srcs = [source] + native.glob(["*.h"]),
            tags = ["no-sandbox"],
            deps = [
                "//proto",
                "//tests/faults/kit",
                "//tests/support:trials",
            ],
        )
