#!/usr/bin/env bash
# Checks the format, lints and types of the Rust and Python sources.
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"
cd "$repository"

cargo fmt --check
cargo clippy --release --workspace --all-targets -- -D warnings

# Pinned, so that a new release's new rules do not fail an unchanged tree.
use_venv lint-venv ruff==0.17.8 mypy==2.5.0
ruff check
ruff format --check
mypy
