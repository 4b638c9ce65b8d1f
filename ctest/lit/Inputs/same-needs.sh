# same-needs.sh FILE [FLAGS...]: under each model, FILE's object needs no symbol that stock's does
# not. The model must still decide the ordinary call in control.h.
set -euo pipefail

name=$(basename "$1")
bash "$(dirname "$0")/any-model.sh" "$@" -c
for kind in never always random; do
    extra=$(comm -13 <(llvm-nm -uj "$name.stock" | sort) <(llvm-nm -uj "$name.$kind" | sort))
    [[ -z $extra ]] || { echo "$*, $kind: also needs" $extra; exit 1; }
done
