# The doctor passes a good toolchain, and names the fault and the fix of a bad one.
source "$(dirname "$0")/user.sh"

# tool NAME SCRIPT
tool() { printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"; }
tool old-lld 'echo "LLD 15.0.7 (compatible with GNU linkers)"'
tool old-rustc 'echo "LLVM version: 17.0.6"'
tool deaf-clang 'for word; do shift; case $word in -fpass-plugin=*) ;; *) set -- "$@" "$word";; esac; done; exec clang "$@"'

said=$(auspex doctor)
for part in plugin compiler probe linker settings; do has "$said" "ok     $part"; done
if has_matching_rustc; then has "$said" "ok     rustc"; fi

export RUSTC=./old-rustc
said=$(CC="env clang" AUSPEX_EFORT=verify AUSPEX_POLICIES=none auspex doctor)
has "$said" "note   rustc"
has "$said" "AUSPEX_EFORT is no setting"
has "$said" 'AUSPEX_POLICIES="none"'
refused "FAILED rustc" auspex doctor --rustc ./old-rustc

said=$(auspex doctor --target arm-none-eabi -- -mcpu=cortex-m0)
has "$said" "ok     target    arm-none-eabi with LTO"
has "$said" "bytes by arm-none-eabi-gcc"
refused "leaves code for powerpc-none-eabi as stock" auspex doctor --target powerpc-none-eabi
tool zig 'shift; case $* in *pass-plugin*) exit 1;; esac; exec clang "$@"'
echo '[{"directory": ".", "file": "frames.c", "command": "cc -O2 -c frames.c"}]' >compile_commands.json
said=$(CC="./zig cc" CFLAGS="-Oz -flto $(auspex flags)" AUSPEX_EXCLUDE_FILES=absent.c auspex doctor . --target wasm32 2>&1) || true
has "$said" "cannot load a plugin"
has "$said" "which works here"
has "$said" "warn   build     LTO objects are compiled with"
has "$said" "warn   build     No file is compiled with -Oz or -Os"
has "$said" "AUSPEX_EXCLUDE_FILES matches no file"

CC=gcc refused "fix: build with CC=clang-$llvm_version" auspex doctor
refused "cannot run '$work/absent'" auspex doctor --clang ./absent
if older=$(older_clang); then refused "the plugin needs LLVM $llvm_version" auspex doctor --clang "$older"; fi
refused "the plugin did not run" auspex doctor --clang ./deaf-clang
refused "uses LLD 15.0.7" auspex doctor --linker ./old-lld
AUSPEX_EFFORT=hard refused "FAILED settings  AUSPEX_EFFORT: unknown effort 'hard'" auspex doctor
refused "FAILED store" auspex doctor --store frames.c/store
echo 'int unrelated;' | clang -shared -x c - -o unrelated.so
refused "FAILED probe" auspex doctor --plugin unrelated.so
refused "apt-get install clang-$llvm_version" env -u CC PATH="$prefix/bin" auspex doctor
rm "$prefix/lib/libauspex.so"
refused "make install PREFIX=DIR" auspex doctor
