// Starts a picolibc program on an emulated microcontroller. Arguments, files and the exit status
// go through semihosting. The last line of standard error says how deep the stack has been.

#include <semihost.h>
#include <stdlib.h>
#include <string.h>
// It needs the configuration that the others bring in.
#include <picotls.h>

enum { PAINT = 0x5ca1ab1e, FAULT_STATUS = 139, MAX_ARGUMENTS = 32 };

extern uint32_t __stack_limit[], __stack[];
extern char __tls_base[];
int main(int, char **);
void __libc_init_array(void);

struct console {
    FILE file;
    int handle, length;
    char buffer[1024];
};

static int flush(FILE *file) {
    struct console *console = (struct console *)file;
    sys_semihost_write(console->handle, console->buffer, console->length);
    console->length = 0;
    return 0;
}

static int put(char byte, FILE *file) {
    struct console *console = (struct console *)file;
    console->buffer[console->length++] = byte;
    if (console->length == sizeof console->buffer)
        flush(file);
    return (unsigned char)byte;
}

static int get(FILE *file) {
    unsigned char byte;
    return sys_semihost_read(((struct console *)file)->handle, &byte, 1) ? _FDEV_EOF : byte;
}

static struct console input = {FDEV_SETUP_STREAM(NULL, get, NULL, _FDEV_SETUP_READ)};
static struct console output = {FDEV_SETUP_STREAM(put, NULL, flush, _FDEV_SETUP_WRITE)};
static struct console errors = {FDEV_SETUP_STREAM(put, NULL, flush, _FDEV_SETUP_WRITE)};
FILE *const stdin = &input.file, *const stdout = &output.file, *const stderr = &errors.file;

// picolibc leaves this one to the system.
__attribute__((weak)) int rename(const char *old, const char *new) {
    return sys_semihost_rename(old, new);
}

_Noreturn void _exit(int status) {
    volatile uint32_t *deepest = __stack_limit;
    while (*deepest == PAINT)
        deepest++;
    char digits[12];
    fputs("\ndeepest stack: ", stderr);
    fputs(utoa((char *)__stack - (char *)deepest, digits, 10), stderr);
    flush(stdout);
    flush(stderr);
    sys_semihost_exit_extended(status);
}

__attribute__((used)) static void start(void) {
    volatile uint32_t *word = __stack_limit;
    while (word < (uint32_t *)__builtin_frame_address(0) - 16)
        *word++ = PAINT;
#if __ARM_ARCH_PROFILE != 'A'
    _set_tls(__tls_base);
#endif
    input.handle = sys_semihost_open(":tt", SH_OPEN_R);
    output.handle = sys_semihost_open(":tt", SH_OPEN_W);
    errors.handle = sys_semihost_open(":tt", SH_OPEN_A);

    static char line[4096], *arguments[MAX_ARGUMENTS + 1];
    int count = 0;
    sys_semihost_get_cmdline(line, sizeof line);
    for (char *it = strtok(line, " "); it && count < MAX_ARGUMENTS; it = strtok(NULL, " "))
        arguments[count++] = it;
    __libc_init_array();
    exit(main(count, arguments));
}

#ifdef __riscv

__attribute__((naked)) void _start(void) {
    __asm__(".option push; .option norelax; la gp, __global_pointer$; .option pop\n"
            "la sp, __stack; j start");
}

#elif __ARM_ARCH_PROFILE == 'A'

// qemu runs it unprivileged, so only Linux's call can set the thread's pointer.
__attribute__((naked)) void _start(void) {
    __asm__("ldr r0, =__tls_base - 8; ldr r7, =0xf0005; svc 0\n"
            "ldr r0, =__stack; mov sp, r0; b start");
}

#else

void _start(void) {
#ifdef __ARM_FP
    enum { FULL_ACCESS_TO_FPU = 0xf << 20 };
    *(volatile uint32_t *)0xe000ed88 |= FULL_ACCESS_TO_FPU;
    __asm__ volatile("dsb; isb");
#endif
    start();
}

static void fault(void) { _exit(FAULT_STATUS); }

__attribute__((used, section(".vectors"))) static void *const vectors[] = {
    __stack, _start, fault, fault,
};

#endif
