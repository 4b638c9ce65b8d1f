// Functions that differ only in a callee or a constant, which the merger would make a parameter.

#include "common.h"

static volatile uint32_t status, latch;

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

// A pointer to one of these makes an indirect call.
KEPT static void lift(void) { status += 8; }
KEPT static void lower(void) { status -= 16; }
KEPT static void toggle(void) { status ^= 32; }
#define DRIVEN(name, step) KEPT uint32_t name(void) { SETTLE(step()); }
DRIVEN(up, lift) DRIVEN(down, lower) DRIVEN(over, toggle)

// With the constant in place, none of these needs a helper.
#define MIX(unit) unit[0] ^= unit[1], unit[2] += unit[3], unit[1] -= unit[2], unit[3] &= unit[0]
#define TWIN(name, result)                                                                         \
    KEPT uint64_t name(volatile uint32_t *unit, const uint64_t *wide, uint32_t by) {               \
        MIX(unit), MIX(unit), MIX(unit);                                                           \
        return result;                                                                             \
    }
TWIN(near, *wide << (by & 7)) TWIN(nearer, *wide << (by & 3)) TWIN(far, *wide << (by & 31))
TWIN(thrice, unit[1] * 3) TWIN(five_times, unit[1] * 5) TWIN(nine_times, unit[1] * 9)

void run_twins(void) {
    record(rise()), record(fall()), record(idle()), record(wake());
    record(up()), record(down()), record(over());
    uint64_t wide = (uint64_t)opaque(0x1234567) << 32 | opaque(99);
    volatile uint32_t unit[] = {1, 20, 300, 4000};
    record(near(unit, &wide, 5)), record(nearer(unit, &wide, 6)), record(far(unit, &wide, 19) >> 32);
    record(thrice(unit, &wide, 0) + five_times(unit, &wide, 0) + nine_times(unit, &wide, 0));
}
