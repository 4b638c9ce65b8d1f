#!/usr/bin/env bash
# Builds two real programs that the model was not trained on, with and without Auspex, checks that
# both builds behave alike, and prints their sizes. Run it through `make demo`.
set -euo pipefail
shopt -s inherit_errexit
source "$(dirname "$0")/../../cli/packaging/common.sh"

auspex=$target/release/auspex
plugin=$target/release/libauspex.so
work=$target/demo
llvm=$(llvm_bin)

fail() {
    echo "demo: $*" >&2
    exit 1
}

# build PROGRAM COMPILER SOURCE...: writes $work/PROGRAM/{stock,auspex}/PROGRAM.
build() {
    local program=$1 compiler=$2 kind flags
    shift 2
    rm -rf "${work:?}/$program"
    for kind in stock auspex; do
        flags=(-Oz)
        if [[ $kind == auspex ]]; then flags+=("-fpass-plugin=$plugin"); fi
        echo "Building $program ($kind)"
        mkdir -p "$work/$program/$kind"
        (
            cd "$work/$program/$kind"
            printf '%s\0' "$@" | xargs -0 -n1 -P"$(nproc)" "$compiler" "${flags[@]}" -DNDEBUG -w -c
            "$compiler" -pthread ./*.o -o "$program"
        )
    done
}

# check PROGRAM: calls run_PROGRAM beside each build, and compares the files `output` they write.
check() {
    local kind
    for kind in stock auspex; do
        (cd "$work/$1/$kind" && "run_$1") || fail "the $kind build of $1 failed when run"
        [[ -s $work/$1/$kind/output ]] || fail "the $kind build of $1 wrote nothing"
    done
    cmp "$work/$1"/{stock,auspex}/output || fail "the two builds of $1 disagree"
    echo "Ran both builds of $1: the same $(wc -c <"$work/$1/stock/output") bytes of output"
}

# Compresses bzip2's manual, and unpacks it again.
run_bzip2() {
    ./bzip2 <"$manual" >output && ./bzip2 -d <output | cmp - "$manual"
}

# Learns word vectors from the same manual. With one thread, training is deterministic.
run_fasttext() {
    ./fasttext skipgram -input "$manual" -output words -thread 1 -dim 16 -bucket 10000 -verbose 0 &&
        mv words.vec output
}

linked_bytes() {
    "$llvm/llvm-size" "$1" | awk 'NR == 2 { print $1 + $2 }'
}

# row PROGRAM LANGUAGE
row() {
    local stock with_auspex
    stock=$(linked_bytes "$work/$1/stock/$1")
    with_auspex=$(linked_bytes "$work/$1/auspex/$1")
    awk -v name="$1 ($2)" -v a="$stock" -v b="$with_auspex" \
        'BEGIN { printf "%-16s %10d %12d %8.2f%%\n", name, a, b, 100 * (a - b) / a }'
}

[[ -x $auspex && -f $plugin ]] || fail "$auspex or $plugin is missing; run \`make demo\`"
[[ -x $llvm/clang ]] || fail "found no clang of LLVM $llvm_version; \`make demo\` installs it or says how to"

bzip2=$("$auspex" source bzip2 -o "$work/sources")
fasttext=$("$auspex" source fasttext -o "$work/sources")
manual=$bzip2/manual.xml

build bzip2 "$llvm/clang" "$bzip2"/{blocksort,bzip2,bzlib,compress,crctable,decompress,huffman,randtable}.c
check bzip2
build fasttext "$llvm/clang++" "$fasttext"/src/*.cc
check fasttext

printf '\n%-16s %10s %12s %9s\n' "text+data bytes" "clang -Oz" "with Auspex" "smaller"
row bzip2 C
row fasttext C++
