#!/usr/bin/env bash
# Copies the release build into a prefix, or removes what an earlier run copied there.
#
#   cli/packaging/install.sh install|uninstall PREFIX [DESTDIR]
set -euo pipefail
source "$(dirname "$0")/common.sh"

fail() {
    echo "install: $*" >&2
    exit 1
}

[[ ${1:-} =~ ^(un)?install$ && -n ${2:-} ]] || fail "expected install or uninstall, and a prefix"
# Not every shell expands PREFIX=~/.local.
prefix=${2/#\~\//$HOME/}
root=$(realpath -ms -- "${3:+$3/}$prefix")
list=share/auspex/files.txt
sums=share/auspex/checksums.txt
header="auspex-files 1"

# is_users FILE [CHECKSUM]: whether it is no longer the plain file that was installed.
is_users() {
    [[ -L $1 || (-e $1 && ! -f $1) ]] || [[ -f $1 && -n $2 && $(sha256sum <"$1") != "$2  -" ]]
}

remove_listed() {
    [[ $(head -n 1 "$root/$list") == "$header" ]] || fail "$root/$list does not start with '$header'"
    local files file folder sum
    local -A installed=()
    mapfile -t -s 1 files <"$root/$list"
    if [[ -f $root/$sums ]]; then
        while read -r sum file; do installed[$file]=$sum; done <"$root/$sums"
    fi
    for file in "${files[@]}"; do
        if is_users "$root/$file" "${installed[$file]:-}"; then
            echo "install: $root/$file was changed, so it is kept" >&2
        else
            rm -f -- "$root/$file"
        fi
    done
    for folder in share/auspex share/doc/auspex share/cmake/Auspex; do
        if [[ -d $root/$folder ]]; then find "$root/$folder" -type d -empty -delete; fi
    done
}

if [[ $1 == uninstall ]]; then
    [[ -e $root/$list ]] || fail "Auspex is not installed in $root: there is no $list"
    remove_listed
    echo "Removed Auspex from $root"
    exit
fi

mkdir -p "$root" && [[ -w $root ]] || fail "cannot write to $root; use sudo, or PREFIX=~/.local"
staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT
stage "$staged"
mapfile -t files < <(find "$staged" -type f -printf '%P\n' | LC_ALL=C sort)
(cd "$staged" && sha256sum -- "${files[@]}") | install -D -m 644 /dev/stdin "$staged/$sums"
files=("$sums" "${files[@]}")
# An earlier release may have had files that this one lacks.
if [[ -e $root/$list ]]; then remove_listed; fi
# What is still in the way is the user's.
for file in "${files[@]}"; do
    [[ -e $root/$file || -L $root/$file ]] || continue
    if ! is_users "$root/$file" "" && cmp --silent "$staged/$file" "$root/$file"; then continue; fi
    for ((number = 1; ; number++)); do
        [[ -e $root/$file.~$number~ || -L $root/$file.~$number~ ]] || break
    done
    mv -- "$root/$file" "$root/$file.~$number~"
    echo "install: kept the earlier $root/$file as $root/$file.~$number~" >&2
done
# First, so that even an interrupted install can be removed.
printf '%s\n' "$header" "${files[@]}" "$list" | install -D -m 644 /dev/stdin "$root/$list"
for file in "${files[@]}"; do
    install -D -m "$(stat -c %a "$staged/$file")" "$staged/$file" "$root/$file"
done
echo "Installed Auspex in $root. To check it, run: $(printf %q "$root/bin/auspex") doctor"
