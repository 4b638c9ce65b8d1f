// Runs the programs of a batch on the Linux system calls alone, or under run_wasm.js.
//
// Standard input holds a `struct request`. Each program that finishes writes its 64-bit checksum.

#include <stdint.h>

extern int (*const programs[])(void);
static uint64_t checksum;

// Each step is one-to-one, so a single wrong value always changes the result.
void add_to_checksum(uint64_t value) {
    checksum = (checksum ^ value) * 0x9e3779b97f4a7c15;
    checksum ^= checksum >> 29;
}

uint64_t run_program(int index) {
    checksum = 0;
    programs[index]();
    return checksum;
}

#ifndef __wasm__

#if defined __x86_64__
enum { READ = 0, WRITE = 1, SETITIMER = 38, EXIT = 231 };
#define SYSTEM_CALL "mov %rcx, %rax; syscall; ret"
#define ENTRY __attribute__((force_align_arg_pointer))
#elif defined __arm__
enum { READ = 3, WRITE = 4, SETITIMER = 104, EXIT = 248 };
#define SYSTEM_CALL "push {r7, lr}; mov r7, r3; svc 0; pop {r7, pc}"
#define ENTRY
#else
enum { READ = 63, WRITE = 64, SETITIMER = 103, EXIT = 94 };
#ifdef __riscv
#define SYSTEM_CALL "mv a7, a3; ecall; ret"
#else
#define SYSTEM_CALL "mov x8, x3; svc 0; ret"
#endif
#define ENTRY
#endif

enum { ITIMER_VIRTUAL = 1 };

struct request {
    uint32_t milliseconds_each;
    uint32_t one_bit_per_program;
};

__attribute__((naked)) static long system_call(long first, void *second, long third, long number) {
    __asm__(SYSTEM_CALL);
}

ENTRY void _start(void) {
    struct request request;
    if (system_call(0, &request, sizeof request, READ) != sizeof request)
        system_call(1, 0, 0, EXIT);
    long limit[] = {0, 0, request.milliseconds_each / 1000, request.milliseconds_each % 1000 * 1000};
    for (int index = 0; index < 32; index++) {
        if (!(request.one_bit_per_program >> index & 1))
            continue;
        system_call(ITIMER_VIRTUAL, limit, 0, SETITIMER);
        uint64_t result = run_program(index);
        system_call(1, &result, sizeof result, WRITE);
    }
    system_call(0, 0, 0, EXIT);
}

#endif
