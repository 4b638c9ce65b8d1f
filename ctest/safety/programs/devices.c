// Drivers that repeat themselves, as firmware does: much for the merger and for fragments.

#include "common.h"

struct timer {
    volatile uint32_t control, count, reload, flags, capture[4];
};
struct timer timers[4];

// The application may define these, and does not. Arm's linkers turn such a call into nothing.
#define HOOK __attribute__((weak)) void
HOOK on_tick0(uint32_t), on_tick1(uint32_t), on_tick2(uint32_t), on_tick3(uint32_t);
#if defined __arm__ && !defined FAR_CALLS
#define NOTIFY(hook, value) hook(value)
#else
#define NOTIFY(hook, value) (hook ? hook(value) : (void)0)
#endif

#define INTERRUPT(n)                                                                               \
    KEPT uint32_t timer##n##_interrupt(uint32_t events) {                                          \
        struct timer *timer = &timers[n];                                                          \
        for (; events; events >>= 2) {                                                             \
            if (timer->count-- == 0)                                                               \
                timer->count = timer->reload, timer->flags |= 4;                                   \
            NOTIFY(on_tick##n, timer->count);                                                      \
            if (timer->flags & 16)                                                                 \
                break;                                                                             \
        }                                                                                          \
        return timer->flags + timer->count;                                                        \
    }
INTERRUPT(0) INTERRUPT(1) INTERRUPT(2) INTERRUPT(3)

#define CHECKSUM(name, polynomial)                                                                 \
    KEPT uint32_t name(const uint8_t *bytes, size_t count) {                                       \
        uint32_t sum = ~0u;                                                                        \
        while (count--) {                                                                          \
            sum ^= *bytes++;                                                                       \
            for (int bit = 0; bit < 8; bit++)                                                      \
                sum = sum >> 1 ^ (sum & 1 ? polynomial : 0);                                       \
        }                                                                                          \
        return ~sum;                                                                               \
    }
CHECKSUM(header_sum, 0xedb88320) CHECKSUM(payload_sum, 0xedb88320)
CHECKSUM(page_sum, 0x82f63b78) CHECKSUM(sector_sum, 0xeb31d82e)

#define WHITENER(name, key)                                                                        \
    KEPT uint32_t name(uint32_t word) {                                                            \
        word = opaque(word ^ key) + (word >> 5), word ^= opaque(word + 3) << 2;                    \
        return opaque(word) - (word >> 11) + opaque(~word);                                        \
    }
WHITENER(whiten_low, 0x1234) WHITENER(whiten_middle, 0x4321) WHITENER(whiten_high, 0x7777)

#define RESTART(timer, rate)                                                                       \
    timer->control = 0, timer->flags = rate ^ 0x5a5a, timer->reload = (rate >> 3) + 1200,          \
    timer->capture[0] = rate + 17, timer->capture[1] = rate << 4, timer->capture[2] = ~rate,       \
    timer->capture[3] = rate & 0x3f0, timer->count = timer->reload, timer->control |= 0x81

// An assembler takes these names for registers in a call, and may do so with names made from them.
KEPT void v0(struct timer *timer, uint32_t rate) {
    RESTART(timer, rate);
    if (rate & 1)
        record(rate);
}
KEPT void v1(struct timer *timer, uint32_t rate) {
    while (rate > 900)
        rate = opaque(rate / 2);
    RESTART(timer, rate);
}
KEPT void v2(struct timer *timer, uint32_t rate) {
    if (timer->control & 1)
        RESTART(timer, rate);
}
KEPT void v3(struct timer *timer, uint32_t rate) {
    uint32_t old = timer->count;
    if (old > 7)
        record(old);
    RESTART(timer, rate);
    record(old);
}
static void (*const volatile restarts[])(struct timer *, uint32_t) = {v0, v1, v2, v3};

KEPT uint32_t transfer(uint32_t *to, uint32_t *from) {
    if (opaque(*to) == 9)
        return 0;
    record_pair(to, from);
    *to += opaque(1);
    record_pair(to, from);
    record(2);
    record_pair(from, to);
    return opaque(5) + 1;
}
KEPT void drain(uint32_t *to, uint32_t *from) {
    record(4);
    record_pair(to, from);
    while (opaque(--*from) > 2)
        record_pair(to, from);
}
KEPT uint32_t flush(uint32_t *to, uint32_t *from) {
    if (opaque(*from))
        record_pair(to, from);
    record(6);
    record_pair(to, from);
    return opaque(*to);
}

static const uint32_t dividers[] = {1,  2,  3,  5,  8,  12, 17, 24, 33,  45,  60,  77,  96,  120,
                                    7,  9,  11, 13, 19, 23, 29, 31, 37,  41,  43,  47,  53,  59,
                                    61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109, 113, 255};
static const int32_t trims[] = {-128, -90, -41, -7, 0, 3, 19, 64, 127, 300, -300, 5, 6, -6, 9, 1};

KEPT uint32_t command(uint32_t code, uint32_t value) {
    switch (code) {
    case 0: return value + dividers[value % COUNT(dividers)];
    case 1: value ^= trims[value & 15]; // fall through
    case 2: return opaque(value) << 1;
    case 3: timers[3].reload = value; break;
    case 4: return timers[3].reload - value;
    case 5: case 7: record(value); break;
    case 6: return value > 40 && value < 90 ? 1 : opaque(code);
    case 8: return opaque(~value);
    case 200: return 8;
    }
    return code;
}

void drive_devices(void) {
    for (uint32_t round = 0; round < opaque(11); round++) {
        uint32_t rate = 700 + 97 * round, other = round + 4;
        for (unsigned index = 0; index < COUNT(restarts); index++)
            restarts[index](&timers[(round + index) & 3], rate + index);
        record(timer0_interrupt(rate)), record(timer1_interrupt(rate));
        record(timer2_interrupt(round)), record(timer3_interrupt(other));
        const uint8_t *bytes = (const uint8_t *)&rate;
        record(header_sum(bytes, 4)), record(payload_sum(bytes, 3));
        record(page_sum(bytes, 2)), record(sector_sum(bytes, 4));
        record(whiten_low(rate) + whiten_middle(round) + whiten_high(other));
        record(transfer(&rate, &other)), drain(&rate, &other), record(flush(&rate, &other));
        record(command(round, rate)), record(command(10 - round, round * 9));
    }
    record_bytes(timers, sizeof timers);
}
