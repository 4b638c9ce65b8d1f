#!/usr/bin/env bash
# Builds and tests ctest/project with the release build of the plugin.
set -euo pipefail
source "$(dirname "$0")/common.sh"

bin=$(llvm_bin)
build=$target/ctest-project
# CMake does not know that objects depend on the plugin.
rm -rf "$build"
cmake -S "$repository/ctest/project" -B "$build" --log-level=WARNING \
    -DCMAKE_C_COMPILER="$bin/clang" -DCMAKE_CXX_COMPILER="$bin/clang++" \
    -DAUSPEX_PLUGIN="$target/release/libauspex.so" -DSIZE_TOOL="$bin/llvm-size"
cmake --build "$build" --parallel "$(nproc)"
ctest --test-dir "$build" --output-on-failure --no-tests=error
