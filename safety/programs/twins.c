// Functions that differ only in a callee or a constant, where that must not become a parameter.

#include "common.h"

volatile uint32_t status, latch;

#define SETTLE(value)                                                                              \
    do                                                                                             \
        latch = status ^ 0x55, status += 3, latch |= status << 2;                                  \
    while (status & 4);                                                                            \
    if (latch & 16)                                                                                \
        status ^= 0x300, latch = status + 9;                                                       \
    value;                                                                                         \
    return latch + status

// Nothing defines these. On Arm, the linker turns a direct call into nothing.
#define WEAK __attribute__((weak)) void
WEAK on_rise(void), on_fall(void), on_idle(void), on_wake(void);
#if defined __arm__ && !defined FAR_CALLS
#define HOOKED(name, hook) KEPT uint32_t name(void) { SETTLE(hook()); }
#else
#define HOOKED(name, hook) KEPT uint32_t name(void) { SETTLE(hook ? hook() : (void)0); }
#endif
HOOKED(rise, on_rise) HOOKED(fall, on_fall) HOOKED(idle, on_idle) HOOKED(wake, on_wake)

// Under retpolines, a pointer to one of these would need a thunk that stock's object lacks.
KEPT static void lift(void) { status += 8; }
KEPT static void lower(void) { status -= 16; }
KEPT static void toggle(void) { status ^= 32; }
#define DRIVEN(name, step) KEPT uint32_t name(void) { SETTLE(step()); }
DRIVEN(up, lift) DRIVEN(down, lower) DRIVEN(over, toggle)

// With the constant in place, none of these needs a helper.
#define SHIFTED(name, by) KEPT uint32_t name(uint64_t wide) { SETTLE(latch = (wide >> by) ^ (wide >> 32)); }
SHIFTED(by_three, 3) SHIFTED(by_nine, 9) SHIFTED(by_twenty, 20)
#define SCALED(name, by) KEPT uint32_t name(uint32_t word) { SETTLE(latch = word * by); }
SCALED(thrice, 3) SCALED(five_times, 5) SCALED(nine_times, 9)

void run_twins(void) {
    record(rise()), record(fall()), record(idle()), record(wake());
    record(up()), record(down()), record(over());
    uint64_t wide = (uint64_t)opaque(0x1234567) << 32 | opaque(99);
    record(by_three(wide)), record(by_nine(wide)), record(by_twenty(wide));
    record(thrice(wide)), record(five_times(wide)), record(nine_times(wide));
}
