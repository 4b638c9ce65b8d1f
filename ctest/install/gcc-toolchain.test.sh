# A GCC project does the same through `auspex toolchain`, and GCC keeps what clang would misread.
source "$(dirname "$0")/user.sh"

plain=$(auspex toolchain arm-none-eabi-gcc) lto=$(auspex toolchain arm-none-eabi-gcc --lto)
same "$(PATH=$plain:$PATH auspex toolchain arm-none-eabi-gcc)" "$plain"
refused "no GCC for bare metal" auspex toolchain gcc
refused "found no compiler" auspex toolchain absent-gcc
same "$("$plain/arm-none-eabi-gcc" --version)" "$(arm-none-eabi-gcc --version)"

cd examples/gcc
boot() { timeout 60 make --silent run "$@" </dev/null 2>&1; }
expected=$(boot BUILD=gcc)
has "$expected" "crc32 cbf43926"
same "$(PATH=$plain:$PATH boot BUILD=plain AUSPEX_LOG=logs)" "$expected"
acted logs
same "$(PATH=$lto:$PATH boot BUILD=lto AUSPEX_LOG=lto-logs)" "$expected"
acted lto-logs
smaller lto/firmware.elf gcc/firmware.elf
search=$(auspex toolchain arm-none-eabi-gcc --lto --set effort=search --set budget=6 --set minimise=compressed)
same "$(PATH=$search:$PATH boot BUILD=search)" "$expected"
test -s search/firmware.elf.auspex-plan.json
# The script has no place for clang's unwind index, and is only the default one.
sed -i 's/-T \.\./-Wl,-dT,../' Makefile && sed -i /DISCARD/d ../firmware/mps2.ld && rm plain/firmware.elf
same "$(PATH=$plain:$PATH boot BUILD=plain)" "$expected"
rm gcc/firmware.elf
has "$(PATH=$plain:$PATH boot BUILD=gcc)" "Auspex built no object of this link"
cd "$work"

# by TEXT FLAGS SOURCE: which compiler made the object, and what was said.
by() {
    echo "$3" >a.c
    said=$("$plain/arm-none-eabi-gcc" ${processor--mcpu=cortex-m0} -Os -Werror $2 -c a.c 2>&1)
    has "$(llvm-readelf -p .comment a.o) $said" "$1"
}
by "clang version" "-fno-tree-sra -Wa,-alms=a.lst" '__attribute__((externally_visible)) int f(void) { return 1; }'
same "$said" ""
for unit in -mcpu=cortex-m4 "-mcpu=cortex-m7 -mfpu=fpv5-sp-d16" -march=armv7e-m+fp -march=armv8-m.main+fp+dsp; do
    processor=$unit by "clang version" -mfloat-abi=hard 'float f(float x) { return x * x; }'
    has "$(llvm-objdump -d --mattr=+fp-armv8 a.o)" $'vmul.f32\ts0, s0, s0'
done
by "GCC: " -O2 'int f(void) { return 1; }'
same "$said" ""
by "GCC compiles a.c" "" 'int f(int x) { int g(void) { return x; } return g(); }'
by "scalar_storage_order" -w 'struct __attribute__((scalar_storage_order("big-endian"))) s { int x; } s;'
by "GCC optimize" "" $'#pragma GCC optimize "O0"\nint x;'
by "lacks -msingle-pic-base" -msingle-pic-base 'int x;'
by "__atomic_load" "" '_Atomic int x; int f(void) { return x; }'
echo 'int f(void) { return absent; }' >a.c
refused "'absent' undeclared" env LC_ALL=C "$plain/arm-none-eabi-gcc" -Os -c a.c
echo 'int x;' >a.c
"$(auspex toolchain arm-none-eabi-gcc --keep a.c)/arm-none-eabi-gcc" -Os -c a.c
has "$(llvm-readelf -p .comment a.o)" "GCC: "
