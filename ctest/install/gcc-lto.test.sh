# Under --lto, GNU ld's reading of a script holds, and so does all that only the link can see.
source "$(dirname "$0")/user.sh"

cat >main.c <<'C'
#include <stdio.h>
extern const int __start_table[], __stop_table[];
int in_ram(int), wrapped(void), by_assembly(void), hook(void), __real_wrapped(void), counted(void);
int __wrap_wrapped(void) { return __real_wrapped() + 100; }
int named_by_assembly = 7;
__attribute__((weak)) int hook(void) { return 0; }
int main(void) {
  int sum = 0;
  for (const int *it = __start_table; it < __stop_table; it++) sum += *it;
  printf("%d %d %d %d %d %d\n", sum, in_ram(2), wrapped(), by_assembly(), hook(), counted() + counted());
}
C
echo '__attribute__((section("table"))) const int unreferenced = 5;' >table.c
echo 'int in_ram(int x) { return x * 21; }' >ram.c
echo 'int wrapped(void) { return 1; }' >wrapped.c
echo 'int hook(void) { return 9; }' >unloaded.c
echo 'int counted(void) { static int calls; return ++calls; }' >counted.c
cat >assembly.c <<'C'
int by_assembly(void) {
  int *address;
#ifdef __riscv
  __asm__("la %0, named_by_assembly" : "=r"(address));
#else
  __asm__("ldr %0, =named_by_assembly" : "=l"(address));
#endif
  return *address;
}
C

# check TARGET FLAGS FLASH RAM ARCHIVE_KEYS QEMU...
check() {
    local flags="$2 -Os -g -ffunction-sections --specs=picolibc.specs" tools script
    tools=$(auspex toolchain "$1-gcc" --lto)
    # picolibc's script has ALIGN_WITH_INPUT, which lld refuses.
    script=$(sed 's/\*(.data .data.\*)/*[r]am.o(.text*) &/; s/\*(.text .text.\* /EXCLUDE_FILE(*[r]am.o) &/' "/usr/lib/picolibc/$1/lib/picolibc.ld")
    echo "/* INCLUDE old.ld */ __flash = $3; __ram = $4; $script" >app.ld
    "$tools/$1-gcc" $flags -c ./*.c
    rm -f libparts.a && "$tools/$1-ar" "$5" libparts.a unloaded.o counted.o
    AUSPEX_TRACE=info AUSPEX_LOG=logs-$1 "$tools/$1-gcc" $flags --oslib=semihost --crt0=semihost -T app.ld \
        -Wl,--wrap=wrapped main.o table.o ram.o wrapped.o assembly.o -L. -lparts -o app 2>said
    same "$(sed -n 's/.*\] \(.*\) stays out of LTO.*/\1/p' said | xargs)" "table.o ram.o wrapped.o assembly.o"
    if grep 'auspex: warning' said; then fail "LTO was given up"; fi
    acted "logs-$1"
    has "$(llvm-nm app | grep ' in_ram')" "${4:2:3}"
    same "$(timeout 60 "${@:6}" -nographic -monitor none -nic none -semihosting -kernel app 2>&1 </dev/null | tail -n 1)" "5 42 101 7 0 3"
}
check arm-none-eabi -mcpu=cortex-m3 0 0x20000000 rcs qemu-system-arm -machine mps2-an385
check riscv64-unknown-elf "-march=rv32imac -mabi=ilp32" 0x80000000 0x80200000 rcsT qemu-system-riscv32 -machine virt -bios none
