#!/usr/bin/env bash
# Packs the release build, and prints the path of the package.
#
#   cli/packaging/package.sh deb|tarball [FOLDER]
set -euo pipefail
shopt -s inherit_errexit
source "$(dirname "$0")/common.sh"

[[ ${1:-} =~ ^(deb|tarball)$ ]] || { echo "package: expected deb or tarball" >&2 && exit 1; }
output=$(realpath -m -- "${2:-$target/dist}")
umask 022
mkdir -p "$output"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage "$work/usr"
"$(llvm_bin)/llvm-strip" --strip-unneeded "$work/usr/bin/auspex" "$work/usr/lib/libauspex.so"
version=$("$work/usr/bin/auspex" --version)
version=${version#auspex }
cd "$work"

tarball() {
    local name=auspex-$version-llvm$llvm_version-$(uname -m)-linux
    mv usr "$name"
    tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file "$name.tar.gz" "$name"
    echo "$name.tar.gz"
}

# dpkg-shlibdeps insists on a source package's control file.
library_dependencies() {
    mkdir debian && touch debian/control
    dpkg-shlibdeps -O root/usr/{bin/auspex,lib/libauspex.so} | sed 's/^shlibs:Depends=//'
}

deb() {
    local architecture libraries
    architecture=$(dpkg --print-architecture)
    gzip -9n usr/share/man/man1/*
    mv usr/share/doc/auspex/{LICENSE,copyright}
    # Debian's zsh reads no site-functions under /usr.
    mv usr/share/zsh/{site-functions,vendor-completions}
    mkdir -p root/DEBIAN && mv usr root
    libraries=$(library_dependencies)
    cat >root/DEBIAN/control <<END
Package: auspex
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Auspex}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk --apparent-size root/usr | cut -f 1)
Depends: $libraries, clang-$llvm_version
Recommends: lld-$llvm_version, llvm-$llvm_version
Suggests: bear, gcc-arm-none-eabi
Section: devel
Priority: optional
Description: LLVM pass plugin that makes programs smaller with learned models
 The plugin loads into a stock clang, lld or rustc of LLVM $llvm_version. The auspex
 command puts it in a build, shows what it did, and trains its models.
END
    (cd root && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum) >root/DEBIAN/md5sums
    local name=auspex_${version}_$architecture.deb
    dpkg-deb --root-owner-group -Zgzip -z6 --build root "$name" >/dev/null
    echo "$name"
}

package=$("$1")
mv "$package" "$output"
echo "$output/$package"
