#!/bin/sh
# Compiles input.bc in each module's folder twice: to good.o with none of the plugin's decisions,
# and to bad.o with those of decision.txt. LLVM_CLANG and LLVM_OPT name other tools.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")"
plugin=$PWD/libauspex.so
unset @VARIABLES@

# compile ORDERS NAME
compile() {
    export AUSPEX_BISECT="$1" AUSPEX_REPLAY=replay.jsonl
    name=$2
    . ./flags.sh
    input=input.bc
    if [ "$tool" = opt ]; then
        input=$name.ll
        "${LLVM_OPT:-opt-@LLVM@}" -load-pass-plugin "$plugin" -passes="$1" input.bc -S -o "$input"
        shift
        set -- -cc1 -triple "$(sed -n 's/^target triple = "\(.*\)"$/\1/p' "$input")" "$@"
    fi
    "${LLVM_CLANG:-clang-@LLVM@}" "$@" -fpass-plugin="$plugin" -x ir "$input" -o "$name.o"
}

for module in module*/; do
    (cd "$module" && compile ../good.json good)
    (cd "$module" && compile bad.json bad)
    echo "wrote ${module}good.o and ${module}bad.o"
done
