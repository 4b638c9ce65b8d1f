// Every way to pass an argument, and frames of every kind.

#include "common.h"
#include <stdarg.h>

struct span {
    uint32_t first, last;
    uint16_t marks[7];
};

KEPT uint32_t weigh(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f,
                    uint32_t g, uint32_t h, uint32_t i, uint8_t j, uint64_t k) {
    uint32_t early = opaque(a + b);
    return early + opaque(c ^ d) + 3 * e + 5 * f + 7 * g + 11 * h + 13 * i + j + (k >> 20);
}

KEPT uint32_t last_of(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f,
                      uint32_t g, uint32_t h, uint32_t i, uint32_t j) {
    return opaque(a) ? j - i : b + c + d + e + f + g + h;
}

KEPT uint32_t total(const char *kinds, ...) {
    va_list arguments;
    va_start(arguments, kinds);
    uint32_t sum = 0;
    for (; *kinds; kinds++)
        sum = opaque(sum * 5) + (*kinds == 'w'   ? va_arg(arguments, uint64_t) >> 9
                                 : *kinds == 'd' ? (uint32_t)va_arg(arguments, double)
                                                 : va_arg(arguments, unsigned));
    va_end(arguments);
    return sum;
}

static struct span widen(struct span span, uint32_t by) {
    span.first -= by, span.last += by, span.marks[by % 7] ^= span.last;
    return span;
}

// Its callers can keep values in the registers that it leaves alone.
KEPT static uint32_t fold(uint32_t value) { return value >> 7 ^ value << 3; }

KEPT uint32_t across_leaves(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    for (int round = 0; round < 5; round++)
        a += fold(b), b ^= fold(c) + d, c -= fold(d) ^ a, d += fold(a) + b;
    return a ^ b ^ c ^ d;
}

// Leaves with locals in memory, which on x86-64 lie below the stack pointer.
#define SHUFFLE(at, key) at[0] += key, at[1] ^= at[0], at[2] -= at[1], at[3] += at[2] >> 3
#define SCRAMBLER(name, step)                                                                      \
    KEPT uint32_t name(uint32_t key, volatile uint32_t *outer) {                                   \
        volatile uint32_t inner[4] = {key, key, key, key};                                         \
        step;                                                                                      \
        SHUFFLE(outer, key);                                                                       \
        return inner[key & 3] + inner[3];                                                          \
    }
SCRAMBLER(scramble_once, SHUFFLE(inner, key))
SCRAMBLER(scramble_if_odd, if (key & 1) SHUFFLE(inner, key))
SCRAMBLER(scramble_down, while (key >>= 2) SHUFFLE(inner, key))

KEPT uint32_t on_a_growing_frame(uint32_t count) {
    uint32_t values[count];
    _Alignas(64) uint32_t aligned[2] = {count, 1};
    for (uint32_t index = 0; index < count; index++)
        values[index] = opaque(index) + aligned[index & 1];
    record_pair(aligned, values + count - 1);
    return opaque((uintptr_t)aligned) % 64 + values[count / 2];
}

#if __linux__
KEPT void on_many_pages(uint32_t at) {
    uint32_t pages[5000];
    pages[at] = at, pages[4999 - at] = 1;
    record_pair(pages + at, pages + 4999 - at);
}
#endif

// Inlined at each level, the buffer would be on the stack five times over.
static void log_line(uint32_t level) {
    char line[600];
    for (unsigned index = 0; index < sizeof line; index++)
        line[index] = level + (index & 7) + opaque(level & index);
    record_bytes(line, sizeof line);
    record(opaque(level) + line[level]);
}
#define LAYER(name, level, next)                                                                   \
    KEPT uint32_t name(uint32_t value) {                                                           \
        log_line(level);                                                                           \
        return next(value + level) ^ value;                                                        \
    }
LAYER(wire, 1, opaque) LAYER(frame, 2, wire) LAYER(packet, 3, frame) LAYER(session, 4, packet)
LAYER(request, 5, session)

// Without its tail calls, this would take more stack than it does with stock.
KEPT static uint32_t count_odd(uint32_t left, uint32_t sum);
KEPT static uint32_t count_even(uint32_t left, uint32_t sum) {
    return left ? count_odd(left - 1, sum + left) : sum;
}
KEPT static uint32_t count_odd(uint32_t left, uint32_t sum) {
    return left ? count_even(left - 1, sum ^ left << 2) : ~sum;
}

KEPT uint32_t doubled(uint32_t value) { return fold(value << 1); }
KEPT uint32_t negated(uint32_t value) { return value ? fold(-value) : 1; }
static uint32_t (*const volatile steps[])(uint32_t) = {doubled, negated, opaque, request};

KEPT uint32_t apply(uint32_t step, uint32_t value) { return steps[step & 3](value); }

void make_calls(void) {
    struct span span = {100, 200, {1, 2, 3}};
    volatile uint32_t state[4] = {1, 2, 3, 4};
    for (uint32_t n = 0; n < opaque(4); n++) {
        record(weigh(n, 2, 3, n + 4, 5, 6, n + 7, 8, 9, n + 250, (uint64_t)n << 37 | 99999999));
        record(last_of(n, 1, 2, 3, 4, 5, 6, 7, n + 8, 90));
        record(total("iwdiiwiidi", n, 1ull << 40, 2.5 + n, 4, 5, 77777ull, 7, 8, 1e6, n));
        span = widen(widen(span, n), opaque(n + 2));
        record(span.first ^ span.last), record_bytes(span.marks, sizeof span.marks);
        record(across_leaves(n, n + 1, opaque(8), span.last));
        record(scramble_once(n, state)), record(scramble_if_odd(n, state));
        record(scramble_down(n * 321, state));
        record(on_a_growing_frame(n + 3));
        record(apply(n, n + 9)), record(steps[3 - n](n));
    }
    record(count_even(opaque(200), 0));
#if __linux__
    on_many_pages(opaque(12));
#endif
}
