// Landing pads in C, which libgcc alone can run: bare metal has no C++ library here.

#include "common.h"

#ifdef __EXCEPTIONS
#include <setjmp.h>
#include <unwind.h>

static jmp_buf finish;
static struct _Unwind_Exception exception;

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, uint64_t kind,
                                 struct _Unwind_Exception *thrown, struct _Unwind_Context *context,
                                 void *unused) {
    return _URC_NO_REASON;
}

__attribute__((weak)) void require(uint32_t value, uint32_t low, uint32_t high, uint32_t code) {
    record(code);
    if (value < low || value > high)
        _Unwind_ForcedUnwind(&exception, (_Unwind_Stop_Fn)go_on, NULL);
}

static void release(uint32_t *lock) { record(*lock); }
static void leave(uint32_t *unused) { longjmp(finish, 1); }

#define TASK(name, work)                                                                           \
    KEPT static void name(uint32_t value, uint32_t low, uint32_t high, uint32_t code) {            \
        uint32_t before = opaque(code);                                                            \
        require(value, low, high, code);                                                           \
        uint32_t lock __attribute__((cleanup(release))) = before + value;                          \
        work;                                                                                      \
    }
TASK(inner, require(value, 3, high, before))
TASK(twice, inner(value, low, high, code); inner(value + 1, low, high, code))
TASK(if_even, if (~value & 1) twice(value, low, high, code))
TASK(downwards, while (value--) require(value, low, high, code))

KEPT static void run_task(uint32_t task, uint32_t value) {
    static void (*const tasks[])(uint32_t, uint32_t, uint32_t, uint32_t) = {inner, twice, if_even,
                                                                            downwards};
    uint32_t scope __attribute__((cleanup(leave)));
    tasks[task](value, 1, 4, task + 40);
}

void clean_up(void) {
#if defined __riscv && !defined __linux__
    extern char __eh_frame_start[];
    void __register_frame(const void *);
    __register_frame(__eh_frame_start);
#endif
    for (volatile uint32_t round = 0; round < 24; round++)
        if (!setjmp(finish))
            run_task(round % 4, round / 4);
}
#else
void clean_up(void) {}
#endif
