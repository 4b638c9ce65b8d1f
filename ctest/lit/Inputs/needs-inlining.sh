# needs-inlining.sh FILE [FLAGS...]: FILE does not build without inlining, yet builds under any model.
set -euo pipefail

compiler=clang
[[ $1 != *.cpp ]] || compiler=clang++
if "$compiler" -Oz -fno-inline -fuse-ld=lld "$@" -o uninlined 2>/dev/null; then
    echo "$1 builds without inlining, so it tests nothing"
    exit 1
fi
exec bash "$(dirname "$0")/any-model.sh" "$@"
