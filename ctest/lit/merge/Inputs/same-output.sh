# same-output.sh COMPILER FILES... [FLAGS...]: the program prints what its stock build does, under
# a model that accepts everything and under random ones. Prints the remarks of the first.
set -euo pipefail

"$@" -Oz -fuse-ld=lld -o stock
./stock >stock.out
for model in always random random2; do
    AUSPEX_POLICIES=merge AUSPEX_VERIFY_IR=1 AUSPEX_MODELS=$MODELS/$model \
        "$@" -Oz -fuse-ld=lld "-fpass-plugin=$PLUGIN" -Rpass=auspex-merge -fno-caret-diagnostics \
        -o $model 2>$model.remarks || { cat $model.remarks >&2; exit 1; }
    ./$model | diff stock.out - >&2
done
cat always.remarks
