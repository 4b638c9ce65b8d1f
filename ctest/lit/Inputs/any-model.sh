# any-model.sh FILE [FLAGS...]: under each model, FILE builds and prints what its stock build does,
# and the model still decides the ordinary call in control.h. With -c, nothing is linked or run.
set -euo pipefail

compiler=clang
[[ $1 != *.cpp ]] || compiler=clang++
[[ " $* " == *" -c "* ]] && links=false || links=true
name=$(basename "$1")

fail() {
    cat "$name.$kind.stderr"
    echo "$name, $kind: $*"
    exit 1
}

for kind in stock never always random ${MORE_MODELS:-}; do
    flags=(-Oz -include "$(dirname "$0")/control.h")
    if $links; then flags+=(-fuse-ld=lld); fi
    if [[ $kind == stock ]]; then
        # For a linker that FLAGS load the plugin into.
        setting=AUSPEX_POLICIES=none
    else
        setting=AUSPEX_MODELS=$MODELS/$kind
        flags+=("-fpass-plugin=$PLUGIN" -fverify-intermediate-code)
        flags+=(-Rpass=auspex -Rpass-missed=auspex -fno-caret-diagnostics)
    fi
    env "$setting" "$compiler" "${flags[@]}" "$@" -o "$name.$kind" \
        2>"$name.$kind.stderr" || fail "does not build"
    if [[ $kind != stock ]]; then
        grep -q "control_callee.*chosen by model" "$name.$kind.stderr" || fail "lost a free decision"
    fi
    if $links; then
        "./$name.$kind" >"$name.$kind.stdout" || fail "fails when run"
        diff "$name".{stock,"$kind"}.stdout || fail "prints something else"
    fi
done
