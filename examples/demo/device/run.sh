#!/usr/bin/env bash
# From kernels to a model to dispatch. Further arguments go to the sweep.
#
#   examples/demo/device/run.sh DIR                                        # with a GPU
#   POCL_DEVICES='basic pthread' examples/demo/device/run.sh DIR --gpu 1   # all cores stand in for one
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../../cli/packaging/common.sh"
work=${1:?expected a folder to work in}
shift
auspex=$target/release/auspex
clang=$(llvm_bin)/clang

"$auspex" sweep device "$here/kernels.cl" -o "$work/runs" "$@"
"$auspex" train device --table "$work/runs/device.csv" --ir "$work/runs/ir" -o "$work/models"
AUSPEX_MODELS=$work/models AUSPEX_ADVICE=$work/advice "$clang" -fno-caret-diagnostics -Rpass=auspex \
    -fpass-plugin="$target/release/libauspex.so" -c "$here/kernels.cl" -o "$work/kernels.o"
"$clang" -O2 -I "$work/advice" "$here/host.c" -o "$work/host" -lOpenCL
"$work/host" "$here/kernels.cl"
