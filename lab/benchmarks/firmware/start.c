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
#if __ARM_ARCH_PROFILE != 'A'
    _set_tls(__tls_base);
#endif
    _exit(main());
}

#ifdef __riscv

__attribute__((naked)) void _start(void) {
    __asm__(".option push; .option norelax; la gp, __global_pointer$; .option pop\n"
            "la sp, __stack; tail start");
}

#elif __ARM_ARCH_PROFILE == 'A'

// qemu runs it unprivileged, so only Linux's call can set the thread's pointer.
__attribute__((naked)) void _start(void) {
    __asm__("ldr r0, =__tls_base - 8; ldr r7, =0xf0005; svc 0\n"
            "ldr r0, =__stack; mov sp, r0; bl start; .ltorg");
}

#else

void _start(void) { start(); }

static void fault(void) { _exit(FAULT_STATUS); }

__attribute__((used, section(".vectors"))) static void *const vectors[] = {
    __stack, _start, fault, fault,
};

#endif
