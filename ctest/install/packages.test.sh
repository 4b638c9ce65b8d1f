# The tarball and the Debian package work wherever they are unpacked.
source "$(dirname "$0")/user.sh"

rm -r "$prefix"
export RUSTC=absent

# works FOLDER
works() {
    has "$("$1/bin/auspex" doctor)" "plugin    $1/lib/libauspex.so"
    quietly cmake -S "$1/share/doc/auspex/examples/cmake" -B build -DCMAKE_PREFIX_PATH="$1"
    has "$(<build/CMakeCache.txt)" "Auspex_COMMAND:FILEPATH=$1/bin/auspex"
    quietly cmake --build build --target words
    rm -r build
}

tar -xf "$("$repository/cli/packaging/package.sh" tarball dist)"
mv auspex-*-linux "moved away"
works "$work/moved away"

command -v dpkg-shlibdeps >/dev/null || exit 0
deb=$("$repository/cli/packaging/package.sh" deb dist)
has "$(dpkg-deb --field "$deb" Depends)" "clang-$llvm_version"
has "$(dpkg-deb --field "$deb" Depends)" "libc6 (>="
dpkg-deb --raw-extract "$deb" root
(cd root && md5sum --check --quiet DEBIAN/md5sums)
works "$work/root/usr"
