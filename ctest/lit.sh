#!/usr/bin/env bash
# Runs the lit suites against the release build: all, or the files and folders given.
#
#   ctest/lit.sh ctest/lit/rules
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"

bin=$(llvm_bin)
(($# > 0)) || set -- "$repository/ctest/lit"
PATH=$bin:$PATH exec lit --succinct --verbose --show-unsupported \
    --param "llvm_bin=$bin" --param "target=$target" --param "older_clang=$(older_clang)" "$@"
