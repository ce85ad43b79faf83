"""Test programs that are built on the kit."""

def kit_suites(data = {}):
    """Makes a test of each *_test.c in the package. They make namespaces, so have no sandbox."""
    for source in native.glob(["*_test.c"]):
        native.cc_test(
            name = source[:-len(".c")],
            srcs = [source] + native.glob(["*.h"]),
            data = data.get(source, []),
            tags = ["no-sandbox"],
            deps = [
                "//proto",
                "//tests/faults/kit",
                "//tests/support:trials",
            ],
        )
