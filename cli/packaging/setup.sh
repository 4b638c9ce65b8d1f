#!/usr/bin/env bash
# Installs what a `make` target, the standard corpus or the real OpenMP programs lack. Without apt,
# says what to install.
#
#   cli/packaging/setup.sh [build|demo|test|safety|corpus|openmp|llm]
set -euo pipefail
source "$(dirname "$0")/common.sh"

purpose=${1:-test}
packages=()
descriptions=()

fail() {
    echo "setup: $*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }
has_llvm_file() { [[ -n $bin && -e $bin/$1 ]]; }
has_llvm_headers() { [[ -n $bin && -e $("$bin/llvm-config" --includedir)/llvm/Pass.h ]]; }
has_lit() { has_llvm_file lit || has lit; }
has_opencl() { [[ -e /usr/include/CL/cl.h && $(c++ -print-file-name=libOpenCL.so) == /* ]]; }
system_python_has() {
    /usr/bin/python3 -c "import importlib.util as util; raise SystemExit(not util.find_spec('$1'))"
}
has_compiler_rt() {
    has_llvm_file clang && compgen -G "$("$bin/clang" -print-resource-dir)/lib/*/libclang_rt.$1*"
}

# need PACKAGE DESCRIPTION CHECK...
need() {
    "${@:3}" >/dev/null && return
    packages+=("$1")
    descriptions+=("$2")
}

# need_cross_libraries DEBIAN_ARCHITECTURE TRIPLE
need_cross_libraries() {
    # Debian offers them under the version of its own GCC.
    local version
    version=$(apt-cache depends g++ 2>/dev/null | sed -n 's/.*Depends: g++-\([0-9]*\)$/\1/p') || true
    need "libstdc++-$version-dev-$1-cross" "glibc and libstdc++ for $2" test -d "/usr/$2/include/c++"
}

find_missing() {
    packages=() descriptions=()
    bin=$(llvm_bin 2>/dev/null) || bin=
    local llvm="LLVM $llvm_version"
    need g++ "a C++ compiler named c++" has c++
    need "llvm-$llvm_version" "$llvm's tools (llvm-config on PATH, or in LLVM_CONFIG)" has_llvm_file llvm-objcopy
    need "llvm-$llvm_version-dev" "$llvm's headers" has_llvm_headers
    [[ $purpose != build ]] || return 0
    need "clang-$llvm_version" "clang of $llvm" has_llvm_file clang
    [[ $purpose != demo ]] || return 0
    need "lld-$llvm_version" "lld of $llvm" has_llvm_file ld.lld
    if [[ $purpose == llm ]]; then
        need python3-venv "Python 3 with venv" python3 -c 'import ensurepip'
        return
    fi
    if [[ $purpose == corpus ]]; then
        need libnewlib-dev "newlib's headers" test -d /usr/include/newlib
        need wasi-libc "wasi-libc's headers" test -d /usr/include/wasm32-wasi
        need "libc++-$llvm_version-dev-wasm32" "libc++'s headers for WASI" test -d /usr/include/wasm32-wasi/c++/v1
        need_cross_libraries arm64 aarch64-linux-gnu
        need zlib1g-dev "zlib's headers, for a workload" test -f /usr/include/zlib.h
        return
    fi
    need "llvm-$llvm_version-tools" "FileCheck, not, count and split-file of $llvm" has_llvm_file FileCheck
    need "llvm-$llvm_version-tools" "lit (pip install lit)" has_lit
    need "libclang-rt-$llvm_version-dev" "compiler-rt of $llvm" has_compiler_rt asan
    need "libomp-$llvm_version-dev" "libomp of $llvm" has_llvm_file ../lib/libomp.so
    need python3 "Python 3" has python3
    if [[ $purpose == openmp ]]; then
        need python3-pip "pip" python3 -m pip --version
        need python3-dev "Python's headers" compgen -G '/usr/include/python3*/Python.h'
        need libboost-dev "Boost's headers" test -d /usr/include/boost
        need liblapacke-dev "LAPACKE" test -e /usr/include/lapacke.h
        return
    fi
    need cmake "CMake" has cmake
    need "flang-$llvm_version" "flang of $llvm" has_llvm_file flang
    need csmith "Csmith" has csmith
    need libcsmith-dev "Csmith's headers" test -d /usr/include/csmith
    need qemu-user "qemu-arm, qemu-aarch64, qemu-riscv32 and qemu-x86_64" has qemu-riscv32
    need nodejs "Node.js" has node
    need "libclang-rt-$llvm_version-dev-wasm32" "compiler-rt of $llvm for wasm32" has_compiler_rt builtins-wasm32
    need wasi-libc "wasi-libc" test -d /usr/include/wasm32-wasi
    need qemu-system-arm "qemu-system-arm" has qemu-system-arm
    need qemu-system-misc "qemu-system-riscv32" has qemu-system-riscv32
    need picolibc-arm-none-eabi "picolibc, libgcc and GNU ld for Cortex-M" test -d /usr/lib/picolibc/arm-none-eabi
    need picolibc-riscv64-unknown-elf "picolibc, libgcc and GNU ld for RISC-V" test -d /usr/lib/picolibc/riscv64-unknown-elf
    need binutils-aarch64-linux-gnu "GNU ld for AArch64" has aarch64-linux-gnu-ld
    need gcc-12-source "GCC 12.2's sources, as Debian packs them" test -d /usr/src/gcc-12
    need_cross_libraries arm64 aarch64-linux-gnu
    if [[ $purpose == safety ]]; then
        need python3-pip "pip" python3 -m pip --version
        need libboost-dev "Boost's headers" test -d /usr/include/boost
        need liblapacke-dev "LAPACKE" test -e /usr/include/lapacke.h
        need_cross_libraries armhf arm-linux-gnueabihf
        need_cross_libraries riscv64 riscv64-linux-gnu
    else
        need python3-venv "Python's venv" python3 -m ensurepip --version
        need libnewlib-arm-none-eabi "newlib for Cortex-M" test -e /usr/lib/arm-none-eabi/lib/nano.specs
        need openssl "the openssl command" has openssl
        need bear "Bear" has bear
        need meson "Meson" has meson
        need ninja-build "Ninja" has ninja
        need ccache "ccache" has ccache
        need sccache "sccache" has sccache
        need git "git" has git
        need groff-base "groff" has groff
        need chromium "Chromium" has chromium
        need hwloc-nox "hwloc's tools" has lstopo-no-graphics
        need "liboffload-$llvm_version-dev" "libomptarget of $llvm" has_llvm_file ../lib/libomptarget.so
        need "clang-tools-$llvm_version" "clang-linker-wrapper of $llvm" has_llvm_file clang-linker-wrapper
        need ocl-icd-opencl-dev "OpenCL's headers and loader" has_opencl
        need pocl-opencl-icd "PoCL, an OpenCL for the CPU" test -e /etc/OpenCL/vendors/pocl.icd
    fi
    # The tests that use these are skipped without them, so only apt is asked for them.
    has apt-get || return 0
    need libnewlib-dev "newlib's headers" test -d /usr/include/newlib
    if [[ $purpose == test ]]; then
        need python3-venv "Python's venv and ensurepip" system_python_has ensurepip
        need python3-torch "PyTorch" system_python_has torch
        need python3-onnx "ONNX for Python" system_python_has onnx
    fi
    need dpkg-dev "dpkg-shlibdeps" has dpkg-shlibdeps
    need older-clang "a clang older than $llvm" older_clang
}

is_offered() { [[ $(LC_ALL=C apt-cache policy "$1") == *"Candidate: "[0-9]* ]]; }

# The oldest is the farthest from our LLVM, and so the hardest for the version check.
offered_older_clang() {
    local version
    for ((version = 14; version < llvm_version; version++)); do
        if is_offered "clang-$version"; then
            echo "clang-$version"
            return
        fi
    done
}

explain() {
    printf 'setup: `%s` needs these, which are missing:\n' "$purpose"
    printf '  - %s\n' "${descriptions[@]}"
} >&2

install_missing() {
    local as_root=() package wanted=()
    if ((EUID != 0)); then
        if ! has sudo; then
            explain
            fail "there is no sudo; as root, run: $repository/cli/packaging/setup.sh $purpose"
        fi
        as_root=(sudo)
    fi
    # One unreachable source need not stop the others.
    "${as_root[@]}" apt-get update || echo "setup: going on with the package lists at hand" >&2
    for package in "${packages[@]}"; do
        if [[ $package == older-clang ]]; then
            mapfile -t -O "${#wanted[@]}" wanted < <(offered_older_clang)
        elif is_offered "$package"; then
            wanted+=("$package")
        else
            explain
            fail "apt does not offer $package; LLVM's own packages are at https://apt.llvm.org"
        fi
    done
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --no-install-recommends "${wanted[@]}"
}

[[ $purpose =~ ^(build|demo|test|safety|corpus|openmp|llm)$ ]] || fail "expected build, demo, test, safety, corpus, openmp or llm, not '$purpose'"
has cargo || fail "cargo is missing; install Rust from https://rustup.rs"
find_missing
((${#packages[@]} > 0)) || exit 0
if ! has apt-get; then
    explain
    exit 1
fi
install_missing
find_missing
if [[ ${#packages[@]} -gt 0 && ${packages[*]} != older-clang ]]; then
    explain
    exit 1
fi
