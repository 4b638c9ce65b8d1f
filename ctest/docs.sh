#!/usr/bin/env bash
# Runs the commands of the README and the guides against the release build, and checks every link.
#
#   ctest/docs.sh -k Links
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"
cd "$repository"

exec python3 -m unittest --verbose ctest/docs/test_*.py "$@"
