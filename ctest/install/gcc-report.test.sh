# A report on a GCC project has the sizes that its own build and the pasted lines give.
source "$(dirname "$0")/user.sh"

cd examples/gcc
unset CC CXX
# The bytes of each build in a report, on one line.
flash() { python3 -c 'import json, sys; print(*(it["flash_bytes"] for it in json.load(sys.stdin)["images"]))'; }
tree() { find .. -type f -exec sha256sum {} + | sort; }

quietly bear -- make
gcc=$(bytes build/firmware.elf) before=$(tree)
# Even with a toolchain on PATH, GCC's figure is GCC's.
said=$(PATH=$(auspex toolchain arm-none-eabi-gcc):$PATH auspex report . --link <(make -nB))
has "$said" "Dropped for clang: -Werror -fno-tree-loop-distribute-patterns"
has "$said" "$gcc bytes"
read -r own _ ours < <(auspex report . --map build/firmware.map --json | flash)
same "$own" "$gcc"
has "$said" "and Auspex $ours:"
has "$(auspex report .)" "linked without libraries"
same "$(tree)" "$before"
(eval "$(sed -n 's/^    //p' <<<"$said")" >/dev/null)
same "$(bytes build/firmware.elf)" "$ours"

# Neither tree is built before its report.
for generator in Ninja "Unix Makefiles"; do
    rm -rf build && quietly cmake -B build -G "$generator"
    said=$(auspex report build --lto)
    has "$said" "| arm-none-eabi-gcc -flto |"
    quietly eval "$(sed -n 's/^    //p' <<<"$said")"
    has "$said" "and Auspex $(bytes build/firmware.elf):"
done
refused "it has firmware.elf" auspex report build --program other
refused "no command that links" auspex report build --link "echo nothing"

# GCC's LTO drops a vector table that is not marked as used, which is no win.
sed -i 's/, used)) static/))/' ../firmware/startup.c && sed -i /ENTRY/d ../firmware/mps2.ld
has "$(auspex report build --lto)" "-flto is not compared, because it drops vectors"

# An image that outgrows its flash is still measured, and passes no limit.
sed -i 's/256K/512/' ../firmware/mps2.ld
refused "does not fit" auspex report build --max-size 1M

# Where GCC wins, the report says so, and names the function.
echo '[{"directory": ".", "file": "lose.c", "command": "arm-none-eabi-gcc -mcpu=cortex-m4 -Os -c lose.c"}]' >compile_commands.json
echo 'volatile int x; void _start(void) { x = 1;
#ifdef __clang__
x = 2; x = 3;
#endif
}' >lose.c
said=$(AUSPEX_EXCLUDE=absent auspex report . --link "arm-none-eabi-gcc -mcpu=cortex-m4 -nostdlib lose.o -o lose" 2>&1)
has "$said" "arm-none-eabi-gcc wins"
has "$(grep -A2 '^| Where' <<<"$said")" "_start"
has "$said" "warning: AUSPEX_EXCLUDE matches no function"
