#!/usr/bin/env bash
# Runs python3 with the pinned Ray, which it installs first. Without arguments, tests --ray.
#
#   ctest/ray.sh -m lab.benchmarks.cluster CORPUS
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"
cd "$repository"

version=2.61.0
venv=$target/ray-$version
if [[ ! -x $venv/bin/ray ]]; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "ray==$version"
fi
(($# > 0)) || set -- -m unittest --verbose ctest/cluster/test_ray.py
PATH=$venv/bin:$PATH exec python3 "$@"
