#!/usr/bin/env bash
# The differential runs of docs/internals/safety.md: the slice for `make test`, or all of them.
#
#   ctest/safety.sh slice|all
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"
cd "$repository"

# One run's failure should not hide the next one's.
failed=()
run() {
    printf '\n== safety %s\n' "$*"
    python3 -m ctest.safety "$@" || failed+=("$*")
}

# Those that the product is meant for. `make setup` installs their libraries.
main_targets=x86-64,aarch64,cortex-m4,cortex-m0,rv32imc,wasm32

case ${1:-} in
slice)
    run matrix --effort predict --model trained,always,forced,balanced --target $main_targets
    run suites --allow-idle --effort predict --model trained --suite littlefs --target cortex-m4,cortex-m23,cortex-a7,rv32imc,rv64imac
    run gcc --allow-idle --effort predict --suite c-torture,exceptions --batches 1 --target x86-64,aarch64,cortex-m4
    run csmith --allow-idle --effort verify --batch 2 --programs 4
    run csmith --allow-idle --effort search --batch 1 --programs 1
    run openmp --allow-idle --model random --programs 3
    ;;
all)
    run matrix --effort predict --seed 2
    run matrix --effort predict --mixed 500
    run matrix --effort predict --mixed 60 --seed 2 --program expat,littlefs,monocypher --allow-idle
    run matrix --effort verify,search --mixed 30 --seed 3 --allow-idle
    run suites --effort predict --model trained,forced
    run suites --effort verify,search --model random --suite expat,littlefs,lmdb --target x86-64,cortex-m4 --allow-idle
    run gcc --allow-idle --effort predict
    run csmith --allow-idle --programs 3000
    run openmp --model random,trained,always
    run openmp-programs --model random,trained,always
    ;;
*)
    echo "safety: expected slice or all" >&2
    exit 2
    ;;
esac

((${#failed[@]} == 0)) || { printf 'safety: failed: %s\n' "${failed[@]}" >&2; exit 1; }
