#!/bin/sh
# The portable kernels compile for aarch64, link with libc alone, and use its vector unit.
set -eu

# The sources are links into the checkout, whose root is the include path.
cd "$(dirname "$(readlink -f colls/reduce/reduce.h)")/../.."
library="$TEST_TMPDIR/libreduce.so"

aarch64-linux-gnu-gcc -std=c11 -O2 -D_GNU_SOURCE -ffp-contract=off -Wall -Wextra -Werror \
    -I. -Iproto/include -fPIC -shared -Wl,--no-undefined -o "$library" \
    colls/reduce/*.c proto/collective.c proto/error.c
aarch64-linux-gnu-objdump --disassemble=f32_sum_blocks "$library" | grep -q 'fadd.*\.4s'
