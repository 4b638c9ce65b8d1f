// rustc drops kinds of LLVM diagnostics that it does not know.
// REQUIRES: rustc
// RUN: not env AUSPEX_POLICIES=inlin RUSTC_BOOTSTRAP=1 \
// RUN:   rustc -Copt-level=z -Zllvm-plugins=%{plugin} %s -o %t 2>&1 | grep "auspex: .*'inlin'" | count 1

fn main() {}
