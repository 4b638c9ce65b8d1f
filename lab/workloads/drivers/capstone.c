// capstone FILE: disassembles the file's bytes for several processors.
#include "common.h"
#include <capstone/capstone.h>

int main(int argc, char **argv) {
    struct { cs_arch arch; cs_mode mode; } targets[] = {
        {CS_ARCH_M680X, CS_MODE_M680X_6809}, {CS_ARCH_SH, CS_MODE_SH4},
        {CS_ARCH_BPF, CS_MODE_BPF_EXTENDED}, {CS_ARCH_M68K, CS_MODE_M68K_040},
        {CS_ARCH_RISCV, CS_MODE_RISCV32 | CS_MODE_RISCVC},
    };
    size_t size;
    uint8_t *code = (uint8_t *)read_file(argv[1], &size);
    for (size_t i = 0; i < COUNT(targets); i++) {
        csh handle;
        cs_insn *found;
        CHECK(!cs_open(targets[i].arch, targets[i].mode, &handle));
        cs_option(handle, CS_OPT_SKIPDATA, CS_OPT_ON);
        cs_option(handle, CS_OPT_DETAIL, i % 2 ? CS_OPT_OFF : CS_OPT_ON);
        size_t total = 0;
        for (size_t at = 0; at + 1024 <= size; at += 1024) {
            size_t count = cs_disasm(handle, code + at, 1024, at, 0, &found);
            if (count) cs_free(found, count);
            total += count;
        }
        printf("%zu\n", total);
        cs_close(&handle);
    }
}
