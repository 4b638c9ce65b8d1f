#!/usr/bin/env bash
# Tests installed copies of the release build, as users meet them. Arguments go to ctest.
#
#   ctest/install.sh -R ccache
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"

build=$target/ctest-install
cmake -S "$repository/ctest/install" -B "$build" --log-level=WARNING
CARGO_TARGET_DIR=$target ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
