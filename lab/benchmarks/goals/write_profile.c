// Writes an instrumented firmware's counters to the host as it ends. Clang's runtime is not built
// for these targets. Link with --wrap=sys_semihost_exit_extended, and compile with -disable-vp.

#include <semihost.h>
#include <stdint.h>

enum { RECORD_BYTES = 48, LAST_VALUE_KIND = 2 };
static const uint64_t MAGIC_OF_32_BITS = 0xff6c70726f665281;

extern char __start___llvm_prf_data[], __stop___llvm_prf_data[];
extern char __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];
extern char __start___llvm_prf_names[], __stop___llvm_prf_names[];
extern uint64_t __llvm_profile_raw_version;
int __llvm_profile_runtime;

// The linker has found the sections, so there is nothing to register.
void __llvm_profile_register_function(void *data) {}
void __llvm_profile_register_names_function(void *names, uint64_t size) {}

void __real_sys_semihost_exit_extended(uintptr_t status);

void __wrap_sys_semihost_exit_extended(uintptr_t status) {
    char *data = __start___llvm_prf_data, *counters = __start___llvm_prf_cnts;
    uintptr_t data_bytes = __stop___llvm_prf_data - data;
    uintptr_t counter_bytes = __stop___llvm_prf_cnts - counters;
    uintptr_t name_bytes = __stop___llvm_prf_names - __start___llvm_prf_names;
    // Version 10 of INSTR_PROF_RAW_HEADER, in clang's profile/InstrProfData.inc.
    uint64_t header[16] = {
        [0] = MAGIC_OF_32_BITS, [1] = __llvm_profile_raw_version, [3] = data_bytes / RECORD_BYTES,
        [5] = counter_bytes / 8, [9] = name_bytes, [10] = (uintptr_t)(counters - data),
        [15] = LAST_VALUE_KIND,
    };
    int file = sys_semihost_open("firmware.profraw", SH_OPEN_W_B);
    sys_semihost_write(file, header, sizeof header);
    sys_semihost_write(file, data, data_bytes);
    sys_semihost_write(file, counters, counter_bytes);
    sys_semihost_write(file, __start___llvm_prf_names, name_bytes);
    sys_semihost_write(file, &(uint64_t){0}, -name_bytes % 8);
    sys_semihost_close(file);
    __real_sys_semihost_exit_extended(status);
}
