#!/usr/bin/env bash
# Trains the shipped models from no weights for the installed LLVM, embeds them, and rebuilds.
#
#   training/retrain.sh [heat] [size] [openmp] [device] [numa]       all by default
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

train() { auspex train "$@" -o models --from-stock --seeds 3; }

# A model that is no better than its plain rule leaves only its card.
embed() {
    local policy shipped=$repository/policy/models
    for policy; do
        local wins=no is_shipped=no
        grep --quiet '^- Beats the rule: yes' "models/$policy.card.md" && wins=yes
        [[ -e $shipped/$policy.onnx ]] && is_shipped=yes
        cp "models/$policy.card.md" "$shipped/"
        if [[ $wins == yes ]]; then cp "models/$policy.onnx" "$shipped/"; else rm -f "$shipped/$policy.onnx"; fi
        [[ $wins == "$is_shipped" ]] ||
            echo "retrain: does $policy beat its rule? Now $wins, so change its row in policy/src/policies/mod.rs" >&2
    done
}

retrain_size() {
    "$repository/cli/packaging/setup.sh" corpus
    # `regalloc` weighs time by the embedded model of heat.
    (cd "$repository" && cargo build --release)
    auspex corpus --standard -o corpus
    local -A budget=([tune]=3500 [inline]=6000 [merge]=1500 [regalloc]=2500)
    local policy
    for policy in tune inline merge regalloc; do
        train $policy --corpus corpus --budget "${budget[$policy]}" --judge 240 --ablate --timeout 1200
    done
    embed tune inline merge regalloc
}

survey() (
    local folder=$PWD/$1
    cd "$repository"
    python3 -m lab.workloads count -o "$folder" --jobs "$(nproc)" --split train,validation "${@:2}"
)

retrain_heat() {
    "$repository/cli/packaging/setup.sh" corpus
    survey runs
    survey runs --lto
    survey calls --survey speed
    train heat --runs runs --ablate
    train speed --runs calls --ablate
    embed heat speed
}

retrain_openmp() {
    local tables=lab/tables/openmp
    make_openmp_ir
    train openmp --table $tables/libomp-19/timings.csv --table $tables/libomp-22/timings.csv \
        --ir lab/build/ir/openmp --budget 8000
    embed openmp
}

retrain_device() {
    rm -rf generated simulated
    python3 lab/opencl/generate.py generated
    auspex sweep device --simulate --groups 1,8,64,256,1024 --kept 0,75,100 \
        --limit-mib 1024 --limit-ms 1000 -o simulated lab/opencl/kernels/*.cl generated/*.cl
    train device --table simulated/device.csv --ir simulated/ir --budget 4000
    embed device
}

retrain_numa() {
    make_openmp_ir
    train numa --simulated --ir lab/build/ir/openmp --budget 2500 --sequences 4
    embed numa
}

(($# > 0)) || set -- heat size openmp device numa
for part; do
    [[ $(type -t "retrain_$part") == function ]] || {
        echo "retrain: expected heat, size, openmp, device or numa, not '$part'" >&2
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
