#!/usr/bin/env bash
# Trains the shipped models again for the installed LLVM, embeds them, and rebuilds.
#
#   training/retrain.sh [size] [heat] [openmp] [device] [numa]       all by default
set -euo pipefail
source "$(dirname "$0")/../cli/packaging/common.sh"

auspex() { "$target/release/auspex" "$@"; }

# The tables time our kernels and the real projects, and training needs the IR of both.
make_openmp_ir() (
    cd "$repository"
    cli/packaging/setup.sh openmp
    make -B -C lab ir "CC=$(llvm_bin)/clang"
    python3 -m lab.openmp.real ir lab/build/ir/openmp
)

# A model that was not beaten keeps the card that says how it was made.
embed() {
    local policy shipped=$repository/policy/models
    for policy; do
        cmp --silent "models/$policy.onnx" "$shipped/$policy.onnx" ||
            cp "models/$policy.onnx" "models/$policy.card.md" "$shipped/"
    done
}

retrain_size() {
    "$repository/cli/packaging/setup.sh" corpus
    auspex corpus --standard -o corpus
    auspex train all --corpus corpus -o models --budget 18770 --seed 1 --timeout 1200
    embed inline tune merge
}

survey() (
    local folder=$PWD/$1
    cd "$repository"
    python3 -m lab.workloads count -o "$folder" --jobs "$(nproc)" "${@:2}"
)

# Both see what the size models leave, so they come after those.
retrain_heat() {
    "$repository/cli/packaging/setup.sh" corpus
    (cd "$repository" && cargo build --release)
    survey runs
    survey runs --lto --split train,validation
    survey calls --survey speed
    auspex train heat --runs runs -o models --from-stock
    auspex train speed --runs calls -o models --from-stock
    embed heat speed
}

retrain_openmp() {
    local tables=lab/tables/openmp
    make_openmp_ir
    auspex train openmp --table $tables/libomp-19/timings.csv --table $tables/libomp-22/timings.csv \
        --ir lab/build/ir/openmp -o models --from-stock
    embed openmp
}

retrain_device() {
    rm -rf generated simulated
    python3 lab/opencl/generate.py generated
    auspex sweep device --simulate --groups 1,8,64,256,1024 --limit-mib 1024 --limit-ms 1000 \
        -o simulated lab/opencl/kernels/*.cl generated/*.cl
    auspex train device --table simulated/device.csv --ir simulated/ir -o models --from-stock --budget 4000
    embed device
}

retrain_numa() {
    make_openmp_ir
    auspex train numa --simulated --ir lab/build/ir/openmp -o models --from-stock --budget 2500 --sequences 4
    embed numa
}

(($# > 0)) || set -- size heat openmp device numa
for part; do
    [[ $(type -t "retrain_$part") == function ]] || {
        echo "retrain: expected size, heat, openmp, device or numa, not '$part'" >&2
        exit 1
    }
done

cd "$repository"
cargo build --release
# A corpus holds one LLVM's IR, so each version has its own folder.
work=$target/retrain/$("$(llvm_bin)/clang" -dumpversion)
mkdir -p "$work"
cd "$work"
# The link keeps this machine's paths off the cards.
ln -sfn "$repository/lab" lab
for part; do "retrain_$part"; done
cd "$repository"
cargo build --release
