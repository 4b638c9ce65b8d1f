# Sourced by each test: a new user, in an empty folder, who has installed Auspex under a path with a space.
set -Eeuo pipefail
shopt -s inherit_errexit
source "$(dirname "${BASH_SOURCE[0]}")/../../cli/packaging/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$work"

unset "${!AUSPEX_@}" "${!CCACHE_@}" "${!SCCACHE_@}" "${!MAKE@}" DESTDIR CFLAGS CXXFLAGS LDFLAGS RUSTFLAGS
prefix="$work/my prefix"
"$repository/cli/packaging/install.sh" install "$prefix" >/dev/null
llvm=$(llvm_bin)
export PATH=$prefix/bin:$llvm:$PATH XDG_CACHE_HOME=$work/cache CC=clang CXX=clang++
cp -r "$prefix/share/doc/auspex/examples" .
cp examples/firmware/{frames.c,firmware.h} .

fail() {
    echo "failed at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

same() { [[ $1 == "$2" ]] || fail "'$1' is not '$2'"; }
other() { [[ $1 != "$2" ]] || fail "both are '$1'"; }
has() { [[ $1 == *"$2"* ]] || fail "there is no '$2' in: $1"; }
files_differ() { other "$(sha256sum <"$1")" "$(sha256sum <"$2")"; }

# refused TEXT COMMAND...: it must fail, and say TEXT.
refused() {
    local said
    if said=$("${@:2}" 2>&1); then fail "${*:2} succeeded: $said"; fi
    has "$said" "$1"
}

# Shows a command's output only if it fails.
quietly() {
    local said
    said=$("$@" 2>&1) || fail "$*: $said"
}

bytes() { llvm-size "$1" | awk 'NR == 2 { print $1 + $2 }'; }
smaller() { (($(bytes "$1") < $(bytes "$2"))) || fail "$1 has $(bytes "$1") bytes, and $2 has $(bytes "$2")"; }

# acted LOGS: both the inliner's model and the last policy ran. Under LTO, only the linker runs that one.
acted() {
    grep -q '"by":"model"' "$1"/*.inline.jsonl || fail "no model decided a call in $1"
    grep -q '"phase":"last"' "$1"/*.tune.jsonl || fail "nothing was tuned in $1"
}

counts_words() {
    same "$("$1" "The cat, the dog; THE end." "a cat")" $'the 3\ncat 2\na 1'
    refused "no words in ', ;'" "$1" fine ", ;"
}

has_matching_rustc() { [[ $(rustc -vV) == *"LLVM version: $llvm_version."* ]]; }
