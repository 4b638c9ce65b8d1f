# Sourced by the other scripts: where the repository, the build and LLVM are.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=$(cd "$repository" && realpath -m "${CARGO_TARGET_DIR:-target}")
llvm_version=$(<"$repository/llvm-version.txt")

# Prints the folder of LLVM's tools. It looks where plugin/build.rs does.
llvm_bin() {
    local candidates=("llvm-config-$llvm_version" llvm-config) candidate
    if [[ -n ${LLVM_CONFIG:-} ]]; then candidates=("$LLVM_CONFIG"); fi
    for candidate in "${candidates[@]}"; do
        if [[ $("$candidate" --version 2>/dev/null) == "$llvm_version".* ]]; then
            "$candidate" --bindir
            return
        fi
    done
    echo "found no LLVM $llvm_version: run \`make setup\`, or set LLVM_CONFIG to its llvm-config" >&2
    return 1
}

# Prints an installed clang that is older than ours. Before 13, clang ignores pass plugins.
older_clang() {
    local version
    for ((version = llvm_version - 1; version >= 13; version--)); do
        command -v "clang-$version" && return
    done
    return 1
}

# use_venv NAME REQUIREMENT...: puts a Python that has those first on PATH, and makes it if need be.
use_venv() {
    local venv=$target/$1
    if [[ $(cat "$venv/installed" 2>/dev/null) != "${*:2}" ]]; then
        python3 -m venv --clear "$venv"
        # Python compiles the few modules that it imports.
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:2}"
        echo "${*:2}" >"$venv/installed"
    fi
    PATH=$venv/bin:$PATH
}

# Lays out in the folder $1 all that an install holds, from the release build.
stage() {
    local root=$1 file
    if [[ ! -e $target/release/auspex || ! -e $target/release/libauspex.so ]]; then
        echo "there is no build in $target/release: run \`make\` first" >&2
        return 1
    fi
    install -D -m 755 "$target/release/auspex" "$root/bin/auspex"
    install -D -m 644 "$target/release/libauspex.so" "$root/lib/libauspex.so"
    "$root/bin/auspex" share -o "$root/share"
    (
        cd "$repository"
        # The demos run only in a checkout.
        find README.md CHANGELOG.md LICENSE llvm-version.txt docs examples \
            \( -path examples/demo -o -name build -o -name target -o -name '.*' \) -prune -o -type f -print0 |
            while IFS= read -r -d '' file; do install -D -m 644 "$file" "$root/share/doc/auspex/$file"; done
    )
    chmod -R u=rwX,go=rX "$root"
}
