#!/usr/bin/env bash
# Runs python3 with the pinned Ray, which it installs first. Without arguments, tests --ray.
#
#   ctest/ray.sh -m lab.benchmarks.cluster CORPUS
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"
cd "$repository"

use_venv ray-venv ray==2.61.0
(($# > 0)) || set -- -m unittest --verbose ctest/cluster/test_ray.py
exec python3 "$@"
