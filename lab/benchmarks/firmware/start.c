// Starts a program that has no arguments and no console. The safety tests' start-up has both, and
// would be half of a small image.

#include <semihost.h>
// It needs the configuration that the other brings in.
#include <picotls.h>

enum { FAULT_STATUS = 139 };

extern char __stack[], __tls_base[];
int main(void);

__attribute__((used)) _Noreturn void _exit(int status) { sys_semihost_exit_extended(status); }

__attribute__((used)) void start(void) {
    _set_tls(__tls_base);
    _exit(main());
}

#ifdef __riscv

__attribute__((naked)) void _start(void) {
    __asm__(".option push; .option norelax; la gp, __global_pointer$; .option pop\n"
            "la sp, __stack; tail start");
}

#else

void _start(void) { start(); }

static void fault(void) { _exit(FAULT_STATUS); }

__attribute__((used, section(".vectors"))) static void *const vectors[] = {
    __stack, _start, fault, fault,
};

#endif
